/** An attempt's fields as words of a search. */
import { inert } from "../text";
import type { Attempt } from "./attempts";
import { verb } from "./describe";

/** Finds the value, or what starts with it. It is cut where it would end the quotes, or could not be seen. */
export function term(field: string, value: string, whole = true): string | null {
  const letters = [...value];
  const end = letters.findIndex((letter) => letter === '"' || inert(letter) !== letter);
  const start = end < 0 ? value : letters.slice(0, end).join("");
  if (!start) return null;
  return `${field}:^${/[\s$]/.test(start) ? `"${start}"` : start}${whole && end < 0 ? "$" : ""}`;
}

export function termsOf({ event, who }: Attempt): [name: string, term: string][] {
  const terms: Record<string, string | null> = {};
  if (event.kind === "file") {
    terms.path = term("path", event.path);
    terms.folder = term("path", event.path.slice(0, event.path.lastIndexOf("/") + 1), false);
  }
  const host = event.kind === "network" && (event.host ?? event.address);
  if (host) terms.host = term("host", `${host}:`, false);
  if (event.kind === "syscall") terms.call = term("call", event.name);
  else terms.operation = term("operation", verb(event));
  terms.program = term("process", who);
  terms.result = `result:${event.result}`;
  return Object.entries(terms).filter((entry): entry is [string, string] => entry[1] !== null);
}
