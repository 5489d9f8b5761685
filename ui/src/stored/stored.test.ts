import { describe, expect, test } from "vitest";
import type { ChangeDetail, FileDiff, FileState, Keeping, RunSummary } from "../model";
import { choose, needsSurvey } from "./choice";
import { lineage } from "./lineage";
import { ChangeTree, type Node } from "./tree";
import { fileFacts, numbered, typedLine } from "./words";

const change = (path: string, more: Partial<ChangeDetail> = {}): ChangeDetail => ({
  ...{ path, change: "added", type: "file", before: null, after: null, by: null, bulk: null },
  ...more,
});

function ticked(changes: ChangeDetail[], on: string[], off: string[] = []) {
  const tree = new ChangeTree(changes);
  for (const path of [...on, ...off]) tree.tick(tree.find(path) as Node, on.includes(path));
  return tree;
}

describe("the tree of changes", () => {
  test("has the project, the home and /tmp, with folders first", () => {
    const tree = new ChangeTree(["/tmp/t", "~/.rc", "a", "src/b", "./~/c"].map((path) => change(path)));
    expect(tree.rows().map(({ depth, name }) => "-".repeat(depth) + name)).toEqual(
      "Project -~ --c -src --b -a Home -.rc /tmp -t".split(" "),
    );
  });

  test("folds bulk, and counts what is in it", () => {
    const many = Array.from({ length: 100_000 }, (_, n) =>
      change(`node_modules/${n % 500}/${n}`, { bulk: "node_modules" }),
    );
    const tree = ticked([...many, change("a")], ["."], ["node_modules/7"]);
    expect(tree.rows().map(({ name, leaves, ticked }) => [name, leaves, ticked])).toEqual([
      ["Project", 100_001, 99_801],
      ["node_modules", 100_000, 99_800],
      ["a", 1, 1],
    ]);
  });
});

describe("ticks", () => {
  const HOOK = { path: ".git/hooks/pre-commit", reason: "Git runs it.", can_be_named: true };
  const CHANGES = [HOOK.path, ".git/hooks/notes", "src/a", "src/b"].map((path) => change(path));
  const survey = (changes: ChangeDetail[], left_out = [HOOK]): Keeping => ({
    ...{ target: "/p", left_out, conflicts: [], needs_confirmation: false },
    kept: changes.filter(({ path }) => path !== HOOK.path),
  });

  test("on everything or on a folder name no file", () => {
    const all = ticked(CHANGES, ["."]);
    expect([needsSurvey(all), choose(all, [], null).paths]).toEqual([false, ["."]]);
    expect(choose(ticked(CHANGES, [".git"]), [], survey(CHANGES)).paths).toEqual([".git"]);
  });

  test("on all but a neighbour do not name a guarded file", () => {
    const tree = ticked(CHANGES, ["."], [".git/hooks/notes"]);
    expect(needsSurvey(tree)).toBe(true);
    expect(choose(tree, [], survey(CHANGES))).toEqual({ paths: ["src"], withheld: [HOOK] });
    expect(choose(tree, [HOOK.path], survey(CHANGES))).toEqual({ paths: [HOOK.path, "src"], withheld: [] });
  });

  test("do not name a link, or the guarded old path of a renamed file", () => {
    const changes = [
      change("link", { type: "symlink" }),
      change("moved", { change: "renamed", from: HOOK.path }),
      change("other"),
    ];
    const { paths, withheld } = choose(ticked(changes, ["link", "moved"]), [], survey(changes));
    expect([paths, withheld.map(({ path }) => path)]).toEqual([[], ["link", "moved"]]);
  });

  test("keep a file that only loses its set-id bit", () => {
    const notice = { path: "src/a", reason: "Its set-id bit is dropped.", can_be_named: false };
    expect(choose(ticked(CHANGES, ["src/a"]), [], survey(CHANGES, [notice])).paths).toEqual(["src/a"]);
  });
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
  expect(numbered([{ old_start: 4, new_start: 9, lines: [...lines] }])).toEqual([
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
