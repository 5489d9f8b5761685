/** The Network panel's rows: each host with its attempts below it, among the attempts that have no host. */
import type { AttemptResult } from "../model";
import type { Attempt, Filter } from "./attempts";
import { isExchange } from "./exchanges";
import { hostOf, type Host } from "./hosts";
import type { Network } from "./network";

export type Line = { host: Host; open: boolean } | { attempt: Attempt; under?: string };
export type Look = Filter & { only: AttemptResult | null; selected: string | number | null };

/** A folded host still shows this many of its requests that were not real, and as many with a marker. */
const GLIMPSE = 3;

export const lineKey = (line: Line) => ("host" in line ? line.host.name : line.attempt.event.seq);

export function outline(network: Network, look: Look, unfolded: ReadonlySet<string>): Line[] {
  const { text, routine, notableOnly, only, selected } = look;
  const filtered = text.trim() !== "" || notableOnly || only !== null;
  const below = new Map<string, Attempt[]>();
  const tops: { seq: number; line: Line }[] = [];
  for (const attempt of network.select({ text, routine, notableOnly })) {
    if (only && !(isExchange(attempt) && attempt.event.result === only)) continue;
    const name = hostOf(attempt.event);
    if (name === undefined || !network.hosts.held.has(name))
      tops.push({ seq: attempt.event.seq, line: { attempt } });
    else if (!below.get(name)?.push(attempt)) below.set(name, [attempt]);
  }
  for (const host of network.hosts.held.values()) {
    if (!filtered || below.has(host.name))
      tops.push({ seq: host.seq, line: { host, open: filtered || unfolded.has(host.name) } });
  }

  const lines: Line[] = [];
  for (const { line } of tops.sort((a, b) => a.seq - b.seq)) {
    lines.push(line);
    if (!("host" in line)) continue;
    let [room, markedRoom] = [GLIMPSE, GLIMPSE];
    for (const attempt of below.get(line.host.name) ?? []) {
      const glimpsed =
        attempt.markers.length > 0
          ? markedRoom-- > 0
          : isExchange(attempt) && attempt.event.result !== "allowed" && room-- > 0;
      if (line.open || glimpsed || attempt.event.seq === selected)
        lines.push({ attempt, under: line.host.name });
    }
  }
  return lines;
}
