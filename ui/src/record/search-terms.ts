/** Turns a line's fields into search terms. */
import type { TimelineLine } from "../model";
import { inert } from "../text";
import { attemptOf, type AttemptLine } from "./attempts";
import { verb } from "./attempt-text";

/**
 * A search term for the value, or for what starts with it. The value is cut at the first quote or invisible
 * character.
 */
export function term(field: string, value: string, whole = true): string | null {
  const letters = [...value];
  const end = letters.findIndex((letter) => letter === '"' || inert(letter) !== letter);
  const start = end < 0 ? value : letters.slice(0, end).join("");
  if (!start) return null;
  return `${field}:^${/[\s$]/.test(start) ? `"${start}"` : start}${whole && end < 0 ? "$" : ""}`;
}

export const hostTerm = (host: string) => term("host", `${host}:`, false);

export function searchTermsOf({ event, who }: AttemptLine): [name: string, term: string][] {
  const terms: Record<string, string | null> = {};
  if (event.kind === "file") {
    terms.path = term("path", event.path);
    terms.folder = term("path", event.path.slice(0, event.path.lastIndexOf("/") + 1), false);
  }
  const host = event.kind === "network" && (event.host ?? event.address);
  if (host) terms.host = hostTerm(host);
  if (event.kind === "syscall") terms.call = term("call", event.name);
  else terms.operation = term("operation", verb(event));
  terms.program = term("process", who);
  terms.result = `result:${event.result}`;
  return usable(terms);
}

const usable = (terms: Record<string, string | null>) =>
  Object.entries(terms).filter((entry): entry is [string, string] => entry[1] !== null);

/** The terms that a line's menu offers: what the line is about, and who did it. */
export function lineTerms(line: TimelineLine): [name: string, term: string][] {
  const attempt = attemptOf(line);
  if (attempt)
    return searchTermsOf(attempt).filter(([name]) => ["path", "host", "call", "program"].includes(name));
  switch (line.line) {
    case "host":
      return usable({ host: hostTerm(line.name) });
    case "call":
      return usable({ call: term("call", line.name) });
    case "process":
      return usable({ program: term("process", line.name) });
    case "change":
      return usable({ path: term("path", line.path.replace(/^(?!~\/|\/)/, "/project/")) });
    case "event":
      return usable({
        path: line.event.kind === "dropped" ? term("path", line.event.path) : null,
        program: term("process", line.who),
      });
  }
}
