import { describe, expect, test } from "vitest";
import type { Finding, Glossary, MarkerHit, RunEvent } from "../model";
import { Attempts } from "./attempts";
import type { EventOf } from "./events";
import { Exchanges } from "./exchanges";
import { meaning, pathMeaning } from "./glossary";
import { needles, stretches } from "./markers";
import { outline } from "./outline";
import { RunRecord } from "./record";
import { underSteps } from "./steps";

let seq = 0;
const at = (pid: number, detail: object) => ({ seq: ++seq, time_ms: seq, pid, ...detail }) as RunEvent;
const step = (index: number) => at(0, { kind: "step", index, label: `s${index}` });
const exec = (pid: number, path: string) =>
  at(pid, { kind: "exec", parent: pid - 1, path, argv: [], result: "allowed" });
const read = (path: string, more = {}) =>
  at(2, { kind: "file", operation: "read", path, result: "allowed", ...more });
const network = (more: object) =>
  at(2, { kind: "network", protocol: "https", host: "a.test", port: 443, result: "faked", ...more });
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
const everything = { text: "", routine: true, notableOnly: false };

function recordOf(...events: RunEvent[]) {
  const record = new RunRecord();
  for (const event of events) record.add(event);
  return record;
}

describe("steps", () => {
  test("a process id used again in the next step is another process, with its own attempts", () => {
    const record = recordOf(step(0), exec(2, "/sh"), read("/a"), step(1), exec(2, "/sh"), read("/a"));
    const rows = underSteps(record.processes.tree());
    expect(rows.map((row) => ("step" in row ? row.step.label : !!row.process.end))).toEqual([
      "s0",
      true,
      "s1",
      false,
    ]);
    expect(record.files.select(everything).map(({ count }) => count)).toEqual([1, 1]);
  });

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

  test("a link leads to the row that its event was folded into", () => {
    const [shell, node] = [exec(2, "/sh"), exec(2, "/node")];
    const [first, repeat] = [read("/key", { routine: "why" }), read("/key", { routine: "why" })];
    const [request, data] = ["request", "data"].map((operation) => network({ operation, exchange: 1 })) as [
      RunEvent,
      RunEvent,
    ];
    const change = at(0, { kind: "change", path: "~/.bashrc", change: "modified" });
    const cited = [node, repeat, data, change];
    const record = recordOf(shell, node, first, repeat, request, data, change, citing(cited));
    expect(cited.map(({ seq }) => record.place(seq))).toEqual([
      { panel: "processes", key: shell.seq, routine: false },
      { panel: "files", key: first.seq, routine: true },
      { panel: "network", key: request.seq, routine: false },
      { panel: "changes", key: "~/.bashrc", routine: false },
    ]);
  });

  test("an earlier run's finding leads to none of this run's events", () => {
    const event = read("/a");
    expect(recordOf(event, citing([event], { from_run: "earlier" })).place(event.seq)).toBeNull();
  });

  test("no flood pushes out what a finding cites, a decoy, or a request with a marker", () => {
    const attempts = new Attempts(4);
    const [cited, decoy] = [read("/cited"), read("/key", { result: "decoy" })] as EventOf<"file">[];
    for (const event of [cited, decoy]) if (event) attempts.add(event, "cat");
    attempts.cite(cited?.seq ?? 0);
    const exchanges = new Exchanges(4);
    for (let n = 0; n < 50; n++) {
      attempts.add(read(`/${n}`, { result: n % 2 ? "blocked" : "allowed" }) as EventOf<"file">, "cat");
      exchanges.add(
        n,
        network({ operation: "end", markers: n ? [] : [hit] }) as EventOf<"network">,
        "curl",
        null,
      );
    }
    const held = attempts.select(everything).map(({ event }) => event);
    expect(held.slice(0, 2)).toEqual([cited, decoy]);
    expect([exchanges.held.has(0), exchanges.held.has(1)]).toEqual([true, false]);
  });
});

describe("markers", () => {
  test("one that comes late badges its request, host and process, and is in view while the host is folded", () => {
    const plain = [1, 2, 3, 4].map((exchange) => network({ operation: "request", exchange }));
    const late = ["data", "end"].map((operation) => network({ operation, exchange: 4, markers: [hit] }));
    const record = recordOf(exec(2, "/curl"), ...plain, ...late);
    const lines = outline(record.network, { ...everything, only: null, selected: null }, new Set());
    expect(lines.map((line) => ("host" in line ? line.host.marked : line.attempt.markers.length))).toEqual([
      true,
      0,
      0,
      0,
      1,
    ]);
    expect(record.processes.tree()[0]?.process.marked).toBe(true);
  });

  test("a decoy is not counted as blocked, and a routine read of one not at all", () => {
    const reads = [read("/key", { result: "decoy" }), read("/rc", { result: "decoy", routine: "Its own" })];
    const record = recordOf(exec(2, "/cat"), ...reads);
    expect(record.files.seen).toEqual({ routine: 1, plain: 0, notable: 0, decoy: 1 });
    expect(record.processes.tree()[0]?.process).toMatchObject({ blocked: 0, decoys: 1 });
  });

  test("every occurrence is highlighted, in any case, and no text is lost", () => {
    const shown = (text: string, as_sent: string | null) =>
      stretches(text, needles([{ ...hit, as_sent }]))
        .map(({ text, marked }) => (marked ? `[${text}]` : text))
        .join("");
    expect(shown("İ m4rk.a.test/M4RK", null)).toBe("İ [m4rk].a.test/[M4RK]");
    expect(shown("k=(a+M4RK*)&b", "(a+M4RK*)")).toBe("k=[(a+M4RK*)]&b");
    expect(shown("nothing", "")).toBe("nothing");
  });
});

test("the glossary gives the longest path that fits, and nothing that it merely inherits", () => {
  const paths = { "~": "home", "~/.ssh": "keys", "/etc": "settings" };
  const explain = (path: string) => pathMeaning({ paths } as unknown as Glossary, path, "/home/jar");
  expect(["/home/jar/.ssh/id", "/home/jar/.sshx", "/home/jar", "/etcetera"].map(explain)).toEqual([
    "keys",
    "home",
    "home",
    undefined,
  ]);
  expect(meaning(paths, "constructor")).toBeUndefined();
});
