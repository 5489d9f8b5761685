import { expect, test } from "vitest";
import type { Capability, CodeReading, PackageCode } from "../model";
import {
  describeLine,
  hasCode,
  indicatorGroups,
  nameOf,
  riskyPlaces,
  stateOf,
  tableRows,
  unlistedPlaces,
  withoutRow,
} from "./code";

function packageOf(name: string | null, ...places: [Capability, ("flow" | "ran")?][]): PackageCode {
  const place = { file: "a.js", line: 1, end_line: 1, what: "" };
  return {
    ...{ name, version: null, folder: "", files: 1, sha256: name ?? "", install_scripts: [] },
    capabilities: places.map(([capability, how]) => {
      return { capability, places: 1, ran: Number(how === "ran"), did: how === "ran" };
    }),
    places: places.map(([capability, how]) => ({
      ...place,
      capability,
      in_flow: how === "flow",
      ran: how === "ran",
    })),
  };
}

const project = packageOf(null, ["environment"], ["programs"], ["secrets", "ran"]);
const code: CodeReading = {
  packages: [
    project,
    packageOf("common", ["network"]),
    packageOf("did", ["network", "ran"]),
    packageOf("flow", ["network", "flow"]),
    packageOf("plain"),
    packageOf("rare", ["secrets"]),
  ],
  skipped: [],
  urls: [],
};

test("the project comes first, and then flows, acts and rare capabilities", () => {
  expect(tableRows(code).map(nameOf)).toEqual(["The project", "flow", "did", "rare", "common"]);
  const capabilities: Capability[] = ["secrets", "programs", "network"];
  expect(capabilities.map((capability) => stateOf(project, capability))).toEqual(["did", "can", null]);
  expect(unlistedPlaces({ ...project, places: project.places.slice(2) })).toBe(2);
});

test("a dependency of which nothing was read is not counted among those that have no capability", () => {
  const packages = [...code.packages, { ...packageOf("native"), files: 0 }];
  expect(withoutRow({ ...code, packages })).toBe(
    "None of these was found in 1 dependency. No code was read in 1 dependency.",
  );
  expect(withoutRow({ ...code, packages: [project] })).toBe("");
});

test("the installed project is no dependency, unless it did more", () => {
  const names = (how?: "ran") => {
    const copy = { ...packageOf("demo", ["programs", how]), sha256: project.sha256 };
    return tableRows({ ...code, packages: [project, copy] }).map(nameOf);
  };
  expect([names(), names("ran")]).toEqual([["The project"], ["The project", "demo"]]);
});

test("the risky places that did not run are a flow's ends and the project's own rare ones", () => {
  expect(riskyPlaces(code).map((place) => [describeLine(place), place.capability])).toEqual([
    ["a.js:1, in flow", "network"],
    ["a.js:1", "environment"],
  ]);
});

test("an older run, and a project with no code that is read, have nothing to show", () => {
  expect(hasCode(code)).toBe(true);
  expect(hasCode({ ...code, packages: [] })).toBe(false);
  expect(hasCode({ ...code, packages: [{ ...packageOf(null), files: 0 }] })).toBe(false);
});

test("indicators are grouped by their kind and where they were seen", () => {
  const host = (value: string, seen: string) => ({ kind: "host" as const, value, seen });
  const all = [host("a.test", "contacted"), host("b.test", "looked up"), host("c.test", "contacted")];
  expect(indicatorGroups(all)).toEqual([
    ["Hosts (contacted)", ["a.test", "c.test"]],
    ["Hosts (looked up)", ["b.test"]],
  ]);
});
