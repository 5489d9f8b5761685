import { describe, expect, test } from "vitest";
import type { ShownCounts, TimelineLine, TimelineList, TimelinePage } from "../model";
import { lineText, lineValues } from "./line-text";
import { countOf } from "./list-count";
import { lineTerms } from "./search-terms";

describe("a copied row", () => {
  const change = (path: string): TimelineLine => ({ line: "change", path, change: "added", type: "file" });

  test("starts with Belljar's word, and its value is the program's alone", () => {
    expect(lineText(change("=1+1"))).toBe("added  =1+1");
    expect(lineValues(change("=1+1"))).toEqual({ path: "=1+1" });
  });

  test.each([
    ["a b", 'path:^"/project/a b"$'],
    ["~/.profile", "path:^~/.profile$"],
    ["/tmp/a\nb", "path:^/tmp/a"],
  ])("a change to %j is filtered by its whole path", (path, term) => {
    expect(lineTerms(change(path))).toEqual([["path", term]]);
  });
});

describe("a list's count", () => {
  const page = (shown: Partial<ShownCounts>, unfocused: number) =>
    ({ shown: { items: 0, hosts: 0, requests: 0, ...shown }, ranks: { unfocused } }) as TimelinePage;

  test.each<[TimelineList, boolean, Partial<ShownCounts>, number, string]>([
    ["network", false, { hosts: 1, requests: 1 }, 3, "1 host, 1 request"],
    ["network", false, { hosts: 2, items: 1 }, 3, "2 hosts, 1 other attempt"],
    ["network", false, {}, 0, "0 hosts"],
    ["files", false, { items: 3 }, 12, "3 of 12 attempts"],
    ["files", true, { items: 3 }, 12, "3 attempts"],
    ["processes", false, { items: 1 }, 4, "1 of 4"],
  ])("of %s says what it counts", (list, routine, shown, unfocused, expected) => {
    expect(countOf({ list, routine }, page(shown, unfocused))).toBe(expected);
  });
});
