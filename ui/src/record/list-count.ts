import type { PageRequest, TimelinePage } from "../model";
import { count, number } from "../text";

/** Counts what a list's rows stand for, for its heading: "1 host, 2 requests", "3 of 12 attempts". */
export function countOf(
  { list, routine }: Pick<PageRequest, "list" | "routine">,
  page: TimelinePage,
): string {
  const { items, hosts, requests } = page.shown;
  if (list === "network") {
    const others = count(items, hosts ? "other attempt" : "attempt");
    const parts = [hosts && count(hosts, "host"), requests && count(requests, "request"), items && others];
    return parts.filter(Boolean).join(", ") || "0 hosts";
  }
  // The whole leaves out routine events, so a list that shows them is no part of it.
  const whole = routine || list === "calls" ? items : page.ranks.unfocused;
  // The other lists' titles say what they count.
  const all = Math.max(items, whole);
  return `${items < all ? `${number(items)} of ` : ""}${list === "files" ? count(all, "attempt") : number(all)}`;
}
