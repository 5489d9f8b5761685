import type { MarkerHit } from "../model";
import { matcher } from "../text";
import { endpoint, subject, verb } from "./describe";
import { isDecoy, isNotable, markersOf, type AttemptEvent } from "./events";
import { withMarkers } from "./markers";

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
  /** Of the later events that were folded into it. */
  seqs: number[];
  markers: MarkerHit[];
  /** A finding leads here, so it is never let go. */
  cited: boolean;
};

const SEQS_HELD = 32;

export function attemptOf(
  event: AttemptEvent,
  who: string,
  process: number | null,
  key: string | null,
): Attempt {
  const markers = withMarkers([], markersOf(event));
  return { event, who, process, count: 1, lastMs: event.time_ms, key, seqs: [], markers, cited: false };
}

/** A finding cites an early event or a recent one, so those in the middle are the ones to go. */
export function fold(row: Attempt, event: AttemptEvent) {
  row.lastMs = event.time_ms;
  row.markers = withMarkers(row.markers, markersOf(event));
  if (row.seqs.push(event.seq) > SEQS_HELD * 2) row.seqs.splice(SEQS_HELD, 1);
}

export function citeAmong(rows: Attempt[], seq: number): Attempt | undefined {
  const row = rows.findLast(({ event, seqs }) => event.seq === seq || seqs.includes(seq));
  if (row) row.cited = true;
  return row;
}

export type Filter = { text: string; routine: boolean; notableOnly: boolean };

export function passes({ text, routine, notableOnly }: Filter): (attempt: Attempt) => boolean {
  const matches = matcher(text);
  return ({ event, who, markers }) => {
    if (notableOnly ? !isNotable(event) : !routine && event.routine !== undefined) return false;
    if (!text) return true;
    const carried = markers.map(({ what }) => `marker ${what}`).join(" ");
    return matches(
      `${event.result} ${verb(event)} ${subject(event)} ${who} ${event.pid} ${aliases(event)} ${carried}`,
    );
  };
}

/** A request is also found by the host that it went to, whatever its URL claims, and by its mark. */
function aliases(event: AttemptEvent): string {
  if (event.kind !== "network" || event.exchange === undefined) return "";
  return `${endpoint(event)} ${event.result === "allowed" ? "real" : ""}`;
}

type Rank = "routine" | "plain" | "notable" | "decoy";
const none = (): Record<Rank, number> => ({ routine: 0, plain: 0, notable: 0, decoy: 0 });
const rank = (event: AttemptEvent): Rank =>
  event.routine !== undefined ? "routine" : isNotable(event) ? "notable" : isDecoy(event) ? "decoy" : "plain";

function repeatKey(event: AttemptEvent, who: string, process: number | null): string | null {
  if (event.kind === "syscall" && event.result === "allowed") return null;
  const protocol = event.kind === "network" ? event.protocol : "";
  const { pid, result, reason, routine } = event;
  return [pid, process, who, verb(event), subject(event), protocol, result, reason, routine].join("\0");
}

/**
 * One stream of attempts, in order of first occurrence.
 *
 * Each rank has its own cap, so that no flood of ordinary attempts can push a blocked one out.
 */
export class Attempts {
  /** Events seen, whether still held or not. */
  readonly seen = none();
  /** Rows let go to stay under the cap. */
  readonly forgotten = none();
  #held = none();
  #rows: Attempt[] = [];
  #repeats = new Map<string, Attempt>();

  constructor(private cap = 20_000) {}

  add(event: AttemptEvent, who: string, process: number | null = null) {
    const own = rank(event);
    this.seen[own]++;
    const key = repeatKey(event, who, process);
    const earlier = key === null ? undefined : this.#repeats.get(key);
    if (earlier) {
      earlier.count++;
      return fold(earlier, event);
    }
    const row = attemptOf(event, who, process, key);
    this.#rows.push(row);
    if (key !== null) this.#repeats.set(key, row);
    if (++this.#held[own] > this.cap) this.#forgetOldest(own);
  }

  select(filter: Filter): Attempt[] {
    return this.#rows.filter(passes(filter));
  }

  cite(seq: number): Attempt | undefined {
    return citeAmong(this.#rows, seq);
  }

  #forgetOldest(own: Rank) {
    let left = Math.ceil(this.cap / 4);
    this.#held[own] -= left;
    this.#rows = this.#rows.filter((row) => {
      if (left === 0 || row.cited || rank(row.event) !== own) return true;
      left--;
      this.forgotten[own]++;
      if (row.key !== null) this.#repeats.delete(row.key);
      return false;
    });
  }
}
