import { matcher } from "../text";
import { endpoint, subject, verb } from "./describe";
import { isNotable, type AttemptEvent } from "./events";

/** An attempt and its repeats. */
export type Attempt = {
  event: AttemptEvent;
  /** The program's name at the time. */
  who: string;
  /** The id of its process in the tree, if that is known. */
  process: number | null;
  count: number;
  lastMs: number;
  /** What repeats have in common. Null for an attempt that is never folded. */
  key: string | null;
};

export type Filter = { text: string; routine: boolean; notableOnly: boolean };

export function passes({ text, routine, notableOnly }: Filter): (attempt: Attempt) => boolean {
  const matches = matcher(text);
  return ({ event, who }) => {
    if (notableOnly ? !isNotable(event) : !routine && event.routine !== undefined) return false;
    return (
      !text ||
      matches(`${event.result} ${verb(event)} ${subject(event)} ${who} ${event.pid} ${aliases(event)}`)
    );
  };
}

/** A request is also found by the host that it went to, whatever its URL claims, and by its mark. */
function aliases(event: AttemptEvent): string {
  if (event.kind !== "network" || event.exchange === undefined) return "";
  return `${endpoint(event)} ${event.result === "allowed" ? "real" : ""}`;
}

type Rank = "routine" | "plain" | "notable";
const rank = (event: AttemptEvent): Rank =>
  event.routine !== undefined ? "routine" : isNotable(event) ? "notable" : "plain";

function repeatKey(event: AttemptEvent, who: string): string | null {
  if (event.kind === "syscall" && event.result === "allowed") return null;
  const protocol = event.kind === "network" ? event.protocol : "";
  const { pid, result, reason, routine } = event;
  return [pid, who, verb(event), subject(event), protocol, result, reason, routine].join("\0");
}

/**
 * One stream of attempts, in order of first occurrence.
 *
 * Each rank has its own cap, so that no flood of ordinary attempts can push a blocked one out.
 */
export class Attempts {
  /** Events seen, whether still held or not. */
  readonly seen: Record<Rank, number> = { routine: 0, plain: 0, notable: 0 };
  /** Rows let go to stay under the cap. */
  readonly forgotten: Record<Rank, number> = { routine: 0, plain: 0, notable: 0 };
  #held: Record<Rank, number> = { routine: 0, plain: 0, notable: 0 };
  #rows: Attempt[] = [];
  #repeats = new Map<string, Attempt>();

  constructor(private cap = 20_000) {}

  add(event: AttemptEvent, who: string, process: number | null = null) {
    const own = rank(event);
    this.seen[own]++;
    const key = repeatKey(event, who);
    const earlier = key === null ? undefined : this.#repeats.get(key);
    if (earlier) {
      earlier.count++;
      earlier.lastMs = event.time_ms;
      return;
    }
    const row = { event, who, process, count: 1, lastMs: event.time_ms, key };
    this.#rows.push(row);
    if (key !== null) this.#repeats.set(key, row);
    if (++this.#held[own] > this.cap) this.#forgetOldest(own);
  }

  select(filter: Filter): Attempt[] {
    return this.#rows.filter(passes(filter));
  }

  #forgetOldest(own: Rank) {
    let left = Math.ceil(this.cap / 4);
    this.#held[own] -= left;
    this.forgotten[own] += left;
    this.#rows = this.#rows.filter((row) => {
      if (left === 0 || rank(row.event) !== own) return true;
      left--;
      if (row.key !== null) this.#repeats.delete(row.key);
      return false;
    });
  }
}
