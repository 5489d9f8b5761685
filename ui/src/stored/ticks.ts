/** The ticked leaves of a tree of changes, as ranges of their numbers. A row's leaves are one range, seen or not. */
import type { ChangeRow, TickedLeaves } from "../model";

export type Ticks = TickedLeaves["ranges"];
type Leaves = Pick<ChangeRow, "first_leaf" | "leaves">;

export const countTicks = (ticks: Ticks, from = 0, to = Infinity) =>
  ticks.reduce((sum, [start, end]) => sum + Math.max(0, Math.min(end, to) - Math.max(start, from)), 0);

export function isTicked(ticks: Ticks, { first_leaf, leaves }: Leaves): boolean | "mixed" {
  const ticked = countTicks(ticks, first_leaf, first_leaf + leaves);
  return ticked === leaves || (ticked > 0 && "mixed");
}

/** Ticks all of a row's leaves or, if all are ticked, none of them. */
export function toggleTicks(ticks: Ticks, row: Leaves): Ticks {
  const [from, to] = [row.first_leaf, row.first_leaf + row.leaves];
  const pieces: Ticks = [
    ...ticks.map(([start, end]): Ticks[number] => [start, Math.min(end, from)]),
    [from, isTicked(ticks, row) === true ? from : to],
    ...ticks.map(([start, end]): Ticks[number] => [Math.max(start, to), end]),
  ];
  const joined: Ticks = [];
  for (const [start, end] of pieces.filter(([start, end]) => start < end)) {
    const last = joined.at(-1);
    if (last?.[1] === start) last[1] = end;
    else joined.push([start, end]);
  }
  return joined;
}
