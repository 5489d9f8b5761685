/** Finds plain text in the open file. */

export const MAX_FOUND = 10_000;

export type Found = { from: number; to: number };

const patternOf = (query: string) => new RegExp(query.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), "gi");

/** The first matches of `query` in `text`, in any case. */
export function findAll(text: string, query: string): Found[] {
  const found: Found[] = [];
  for (const { 0: match, index } of query ? text.matchAll(patternOf(query)) : [])
    if (found.push({ from: index, to: index + match.length }) === MAX_FOUND) break;
  return found;
}

/** The index of the first of `positions` after `at`, or the last before it. It goes round at the ends. */
export function stepFrom(positions: number[], at: number, by: 1 | -1): number {
  if (by < 0) return (positions.findLastIndex((each) => each < at) + positions.length) % positions.length;
  return Math.max(
    0,
    positions.findIndex((each) => each > at),
  );
}
