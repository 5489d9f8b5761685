import { expect, test } from "vitest";
import type { ChangeDetail, DependencyChangeKind } from "../model";
import { describeDependency, groupFiles } from "./upgrade";

test("a dependency is shown with the versions that differ", () => {
  const shown = (change: DependencyChangeKind, before: string[], after: string[]) =>
    describeDependency({ name: "a", change, before, after });
  expect(shown("added", [], ["1"])).toBe("a 1");
  expect(shown("removed", [], [])).toBe("a");
  expect(shown("version", ["1"], ["1", "2"])).toBe("a 1 → 1, 2");
  expect(shown("content", ["1"], ["1"])).toBe("a 1: other code in the same version");
});

test("each file is either listed or in its folder's group", () => {
  const file = (path: string, bulk: string | null) => ({ path, bulk }) as ChangeDetail;
  const [own, a, b] = [file("a.js", null), file(".git/a", ".git"), file(".git/b", ".git")];
  expect(groupFiles([a, own, b])).toEqual([[own], [[".git", [a, b]]]]);
});
