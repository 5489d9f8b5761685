import { expect, test } from "vitest";
import type { ChangeDetail, FileDiff, FileState, RunSummary } from "../model";
import { lineage } from "./lineage";
import { fileFacts, numberLines, typedLine } from "./format";
import { countTicks, isTicked, toggleTicks } from "./ticks";

const change = (path: string, more: Partial<ChangeDetail> = {}): ChangeDetail => ({
  ...{ path, change: "added", type: "file", before: null, after: null, by: null, bulk: null },
  ...more,
});

test("ticks cover rows that were never loaded, and stay as few ranges as they can", () => {
  const row = (first_leaf: number, leaves: number) => ({ first_leaf, leaves });
  const [all, folder, file] = [row(0, 100_001), row(1400, 200), row(1500, 1)];
  const some = [all, folder].reduce(toggleTicks, []);
  expect(some).toEqual([
    [0, 1400],
    [1600, 100_001],
  ]);
  expect(countTicks(some)).toBe(99_801);
  expect([all, folder, row(1399, 1)].map((row) => isTicked(some, row))).toEqual(["mixed", false, true]);
  expect(isTicked(toggleTicks(some, file), folder)).toBe("mixed");
  expect([file, folder].reduce(toggleTicks, some)).toEqual([[0, 100_001]]);
  expect([all, all].reduce(toggleTicks, some)).toEqual([]);
});

test("a run is listed under the one it went on from, and a family goes where its newest would", () => {
  const runs = ["e:b", "d:gone", "c:a", "b:a", "a", "x:y", "y:x"].map((text) => {
    const [id, from = null] = text.split(":");
    return { id, from } as RunSummary;
  });
  expect(lineage(runs).map(({ run, depth }) => run.id + depth)).toEqual("a0 b1 e2 c1 d0 y0 x1".split(" "));
});

test("a diff's lines are numbered on both sides, and odd line ends are named", () => {
  const lines = [
    { kind: "same", text: "a\n" },
    { kind: "removed", text: "b\r\n" },
    { kind: "added", text: "b" },
  ] as const;
  expect(numberLines([{ old_start: 4, new_start: 9, lines: [...lines] }])).toEqual([
    { kind: "same", old: 4, now: 9, text: "a" },
    { kind: "removed", old: 5, text: "b", ending: "CRLF" },
    { kind: "added", now: 10, text: "b", ending: "no line end" },
  ]);
});

test("a binary is told by its format, sizes, modes and hashes", () => {
  const before: FileState = { type: "file", mode: 0o644, size: 1, target: null, sha256: "aa" };
  const file: FileDiff = {
    ...change("a", { before, after: { ...before, mode: 0o4755, size: 2048, sha256: "bb" } }),
    contents: { kind: "binary", format: "zip archive" },
  };
  expect(Object.fromEntries(fileFacts(file))).toEqual({
    ...{ Format: "zip archive", Size: "1 B → 2 KiB", Mode: "644 → 4755" },
    ...{ "Old SHA-256": "aa", "SHA-256": "bb" },
  });
});

test("a command is shown as it was typed", () => {
  expect([typedLine(["bash", "-c", "a | b"]), typedLine(["python3", "-c", "a b"])]).toEqual([
    "a | b",
    "python3 -c 'a b'",
  ]);
});
