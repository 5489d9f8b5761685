import { expect, test } from "vitest";
import { describe, without } from "./allowances";
import type { Allowance } from "./model";

test("a limit is raised once, while each URL is an allowance of its own", () => {
  const held: Allowance[] = [
    { kind: "limit", limit: "memory", value: 2 ** 30 },
    { kind: "fetch", url: "https://a.test/" },
  ];
  const left = (allowance: Allowance) => without(held, allowance).map(describe);
  expect(left({ kind: "limit", limit: "memory", value: 1 })).toEqual(["Really download https://a.test/"]);
  expect(left({ kind: "fetch", url: "https://a.test/" })).toEqual(["Up to 1 GiB of memory"]);
  expect(left({ kind: "fetch", url: "https://b.test/" })).toHaveLength(2);
});
