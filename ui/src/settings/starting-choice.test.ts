import { expect, test } from "vitest";
import type { FetchedSource, PastChoice, Profile } from "../model";
import { startingChoice } from "./starting-choice";

function profile(name: string, changes: object = {}, network: object = {}): Profile {
  const fake = { mode: "fake", registries: false, allow: [], fetch: [], follow_downloads: false, ...network };
  return { name, decoys: true, hooks: true, share: [], env: {}, network: fake, ...changes } as Profile;
}

const GRANTING = [
  profile("online", {}, { mode: "ask" }),
  profile("install", {}, { registries: true }),
  profile("one-host", {}, { allow: [{}] }),
  profile("downloads", {}, { follow_downloads: true }),
  profile("shares", { share: ["~/data"] }),
  profile("variables", { env: { TOKEN: "a" } }),
];
const PROFILES = [profile("inspect"), profile("roomy"), profile("classroom", { decoys: false }), ...GRANTING];
const SCRIPT = { kind: "file" } as const;
const OTHERS = [{ kind: "folder" }, { kind: "archive" }, { ...SCRIPT, source: {} as FetchedSource }] as const;

const ran = (name: string | null, is_script: boolean, is_same_project = false): PastChoice => ({
  choice: name ? { kind: "command", profile: name } : { kind: "vetting" },
  is_script,
  is_same_project,
});

function start(project: Parameters<typeof startingChoice>[0], past: PastChoice[], fixed = "") {
  const { isVetting, profile: name, note } = startingChoice(project, PROFILES, fixed, past);
  expect(note !== "").toBe(!isVetting || name !== "inspect");
  return `${isVetting ? "vetting" : "command"} ${name}`;
}

test("a new script starts as the last script did", () => {
  expect(start(SCRIPT, [])).toBe("vetting inspect");
  expect(start(SCRIPT, [ran(null, false), ran("classroom", true)])).toBe("command classroom");
  expect(start(SCRIPT, [ran(null, true), ran("inspect", true)])).toBe("vetting inspect");
  expect(start(SCRIPT, [ran("classroom", false)])).toBe("vetting inspect");
  expect(start(SCRIPT, [ran("deleted", true)])).toBe("command inspect");
});

test.each(OTHERS)("a new $kind starts on a vetting, and is watched no less", (project) => {
  expect(start(project, [ran("classroom", true), ran("classroom", false)])).toBe("vetting inspect");
  expect(start(project, [ran("roomy", false)])).toBe("vetting roomy");
  expect(start(project, [ran(null, false), ran("classroom", false, true)])).toBe("command classroom");
});

test.each(GRANTING)("$name passes to no other project, unless it is the default", ({ name }) => {
  expect(start(SCRIPT, [ran(name, true)])).toBe("command inspect");
  expect(start(OTHERS[0], [ran(name, false)])).toBe("vetting inspect");
  expect(start(OTHERS[0], [ran(name, false), ran(null, false, true)])).toBe("vetting inspect");
  expect(start(SCRIPT, [ran("classroom", true), ran(name, true, true)])).toBe(`command ${name}`);
  expect(start(OTHERS[0], [], name)).toBe(`vetting ${name}`);
});

test("a fixed default outranks what was used, even if it is gone", () => {
  expect(start(SCRIPT, [ran("online", true, true)], "inspect")).toBe("command inspect");
  expect(start(SCRIPT, [ran("online", true, true)], "deleted")).toBe("command inspect");
});
