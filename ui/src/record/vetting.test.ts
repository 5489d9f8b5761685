import { describe, expect, test } from "vitest";
import type { Finding, Glossary, MarkerHit, RunEvent } from "../model";
import { plainSummary } from "./findings";
import { explain, explainPath } from "./glossary";
import { needles, splitHighlights } from "./markers";
import { RunRecord } from "./record";

let seq = 0;
const at = (pid: number, detail: object) => ({ seq: ++seq, time_ms: seq, pid, ...detail }) as RunEvent;
const step = (index: number) => at(0, { kind: "step", index, label: `s${index}` });
const read = (path: string, more = {}) =>
  at(2, { kind: "file", operation: "read", path, result: "allowed", ...more });
const hit = {
  decoy: "ssh-key",
  what: "your SSH key",
  place: "body",
  marker: "M4RK",
  as_sent: null,
} as MarkerHit;
const citing = (events: RunEvent[], more: Partial<Finding> = {}) =>
  at(0, {
    kind: "finding",
    id: 1,
    severity: "note",
    chain: events.map(({ seq }) => ({ event: seq })),
    ...more,
  });

function recordOf(...events: RunEvent[]) {
  const record = new RunRecord();
  for (const event of events) record.add(event);
  return record;
}

describe("passes", () => {
  const pass = (index: number, kind: string, event = "step") =>
    at(0, { kind: event, index, label: `p${index}`, pass: { kind } });

  test("they are grouped by kind, with one that could not begin, and the last is under way", () => {
    const { steps } = recordOf(
      step(0),
      pass(1, "use_it"),
      pass(1, "use_it", "step_end"),
      pass(2, "answer_it", "step_end"),
      pass(3, "use_it"),
    );
    expect(steps.passGroups).toEqual([
      { kind: "use_it", labels: ["p1", "p3"], isCurrent: true },
      { kind: "answer_it", labels: ["p2"], isCurrent: false },
    ]);
  });

  test("a stimulus ends with its pass", () => {
    const record = recordOf(pass(1, "use_it"), at(2, { kind: "stimulus", text: "after 48 hours" }));
    expect(record.steps.stimulus).toBe("after 48 hours");
    record.add(pass(1, "use_it", "step_end"));
    expect(record.steps.stimulus).toBe("");
  });

  test("what set a finding off is taken out of its summary", () => {
    const summary = "It read a key. It happened only on a CI server.";
    expect(plainSummary({ summary, set_off_by: "only on a CI server" } as Finding)).toBe("It read a key.");
    expect(plainSummary({ summary } as Finding)).toBe(summary);
  });
});

describe("steps", () => {
  test("the clock and the extended limits start again", () => {
    const state = at(0, {
      kind: "state",
      paused: false,
      elapsed_ms: 9000,
      time_limit_ms: 1,
      cpu_limit_ms: 1,
    });
    const record = recordOf(state, { ...step(1), time_ms: 10_000 }, { ...read("/a"), time_ms: 10_400 });
    expect([record.elapsedMs, record.state]).toEqual([400, null]);
  });

  test("a step that reached its bound has not failed, and one never begun was not run", () => {
    const end = (index: number, outcome: object | null, reached_bound = false) =>
      at(0, { kind: "step_end", index, outcome, reached_bound });
    const { steps } = recordOf(
      end(0, { kind: "exited", code: 0 }),
      end(1, { kind: "limit", limit: "time" }, true),
      end(2, { kind: "limit", limit: "time" }),
      end(3, null),
      step(4),
    );
    const states = (over: boolean) => [0, 1, 2, 3, 4, 5].map((index) => steps.state(index, over)).join(" ");
    expect(states(false)).toBe("finished watched failed failed running waiting");
    expect(states(true)).toBe("finished watched failed failed stopped skipped");
  });
});

describe("findings", () => {
  test("a later one with the same id replaces the earlier, and the worst comes first", () => {
    const { findings } = recordOf(
      citing([]),
      citing([], { id: 2 }),
      citing([], { id: 2, severity: "dangerous" }),
    );
    expect(findings.list.map(({ id, severity }) => `${id} ${severity}`)).toEqual(["2 dangerous", "1 note"]);
  });
});

describe("markers", () => {
  test("every occurrence is highlighted, in any case, and no text is lost", () => {
    const shown = (text: string, as_sent: string | null) =>
      splitHighlights(text, needles([{ ...hit, as_sent }]))
        .map(({ text, marked }) => (marked ? `[${text}]` : text))
        .join("");
    expect(shown("İ m4rk.a.test/M4RK", null)).toBe("İ [m4rk].a.test/[M4RK]");
    expect(shown("k=(a+M4RK*)&b", "(a+M4RK*)")).toBe("k=[(a+M4RK*)]&b");
    expect(shown("nothing", "")).toBe("nothing");
  });
});

test("the glossary never gives a folder's line as what a file in it is", () => {
  const paths = { "~": "home", "~/.ssh": "keys", "/etc": "settings", "/project": "code", "/tmp": "scratch" };
  const explained = (path: string) => explainPath({ paths } as unknown as Glossary, path, "/home/jar");
  expect(["/home/jar", "/project", "/etc/", "/home/jar/.ssh/id", "/etc/a/b"].map(explained)).toEqual([
    ["What it is", "home"],
    ["What it is", "code"],
    ["What it is", "settings"],
    ["Inside", "~/.ssh: keys"],
    ["Inside", "/etc: settings"],
  ]);
  for (const path of ["/home/jar/.sshx", "/project/a.py", "/tmp/a", "/etcetera", ""])
    expect(explained(path)[1]).toBeUndefined();
  expect(explain(paths, "constructor")).toBeUndefined();
});
