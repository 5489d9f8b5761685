import { describe, expect, test } from "vitest";
import type { AttemptResult, Detail, Report, RunEvent } from "../model";
import { Attempts } from "./attempts";
import { Changes } from "./changes";
import { ending, shorten, subject } from "./describe";
import type { EventOf } from "./events";
import { Processes } from "./processes";
import { RunRecord } from "./record";
import { Samples } from "./samples";

let seq = 0;
const at = <D extends Detail>(pid: number, detail: D, more: Partial<RunEvent> = {}) =>
  ({ seq: ++seq, time_ms: seq, pid, ...detail, ...more }) as unknown as EventOf<D["kind"]>;
const read = (path: string, result: AttemptResult = "allowed", routine?: string) =>
  at(2, { kind: "file", operation: "read", path, result }, { routine });
const exec = (pid: number, parent: number, path: string, result: AttemptResult = "allowed") =>
  at(pid, { kind: "exec", parent, path, argv: ["a disguise"], result });
const exit = (pid: number) => at(pid, { kind: "exit", code: 0 });
const everything = { text: "", routine: true, notableOnly: false };
const outline = (processes: Processes) =>
  processes.tree().map(({ process, depth }) => " ".repeat(depth) + process.name);

function recordOf(...events: RunEvent[]) {
  const record = new RunRecord();
  for (const event of events) record.add(event);
  return record;
}

describe("attempts", () => {
  test("repeats fold into a count, unless they turned out differently", () => {
    const { files } = recordOf(read("/a"), read("/a"), read("/a", "blocked"));
    expect(files.select(everything).map(({ count }) => count)).toEqual([2, 1]);
  });

  test("filters hide rows and discard none", () => {
    const { files } = recordOf(read("/a"), read("/lib", "blocked", "A library"), read("/key", "blocked"));
    const paths = (filter: object) =>
      files.select({ ...everything, ...filter }).map(({ event }) => subject(event));
    expect(paths({ routine: false })).toEqual(["/a", "/key"]);
    expect(paths({ notableOnly: true })).toEqual(["/key"]);
    expect(paths({ text: "blocked lib" })).toEqual(["/lib"]);
    expect(paths({})).toHaveLength(3);
  });

  test("a flood of ordinary attempts is counted and pushes no blocked one out", () => {
    const attempts = new Attempts(8);
    attempts.add(read("/key", "blocked"), "cat");
    for (let n = 0; n < 100; n++) attempts.add(read(`/${n}`), "cat");
    const held = attempts.select(everything).map(({ event }) => subject(event));
    expect([held[0], held.at(-1)]).toEqual(["/key", "/99"]);
    expect(held.length).toBeLessThanOrEqual(9);
    expect(attempts.forgotten).toEqual({ routine: 0, plain: 101 - held.length, notable: 0, decoy: 0 });
  });

  test("an attempt whose row was let go gets a new row", () => {
    const attempts = new Attempts(2);
    for (const path of ["/a", "/b", "/c", "/a"]) attempts.add(read(path), "cat");
    expect(attempts.select(everything).map(({ event }) => subject(event))).toEqual(["/c", "/a"]);
  });

  test("subjects are written as people write them", () => {
    const connect = {
      kind: "network",
      operation: "connect",
      protocol: "tcp",
      port: 80,
      result: "blocked",
    } as const;
    expect(subject(at(2, { ...connect, address: "::1" }))).toBe("[::1]:80");
    expect(subject(at(2, { ...connect, operation: "lookup", host: "a.test" }))).toBe("a.test");
    expect(["/home/jar/a", "/home/jargon"].map((path) => shorten(path, "/home/jar"))).toEqual([
      "~/a",
      "/home/jargon",
    ]);
    expect([{ code: 0 }, { signal: 9 }, { signal: 31 }, {}].map(ending)).toEqual([
      "exit 0",
      "SIGKILL",
      "SIGSYS",
      "ended",
    ]);
  });
});

describe("processes", () => {
  test("children follow their parent, named by their file and not by argv", () => {
    const fork = at(5, { kind: "fork", parent: 3 });
    const record = recordOf(exec(2, 1, "/bin/sh"), exec(3, 2, "/bin/make"), exec(4, 2, "/bin/ls"), fork);
    expect(outline(record.processes)).toEqual(["sh", " make", "  make", " ls"]);
  });

  test("a failed exec is a file attempt and no process", () => {
    const record = recordOf(exec(2, 1, "/nowhere/sh", "missing"));
    expect([record.processes.seen, record.files.seen.plain]).toEqual([0, 1]);
  });

  test("unknown and reused pids are tolerated", () => {
    const record = recordOf(exit(9), read("/a", "blocked"), exec(3, 77, "/a"), exit(3), exec(3, 3, "/b"));
    expect(outline(record.processes)).toEqual(["a", " b"]);
  });

  test("past the cap, live and blocked processes are the ones kept", () => {
    const processes = new Processes(4);
    for (let pid = 2; pid < 50; pid++) {
      processes.begin(exec(pid, 2, `/p${pid}`));
      if (pid === 3) processes.blame(pid);
      if (pid > 2) processes.end(exit(pid));
    }
    expect(outline(processes)).toEqual(["p2", " p3", " p48", " p49"]);
    expect(processes.forgotten).toBe(44);
  });
});

describe("a run", () => {
  test("a change that is undone goes away, and the report's list replaces the live one", () => {
    const change = (path: string, change: "added" | null) => at(0, { kind: "change", path, change });
    const record = recordOf(change("a", "added"), change("b", "added"), change("a", null));
    expect(record.changes.list()).toEqual([{ path: "b", change: "added" }]);
    const changes = [{ path: "c", change: "deleted", type: "file" }];
    record.finish({ changes, notices: [], findings: [], steps: [] } as unknown as Report);
    expect(record.changes.list()).toEqual(changes);
  });

  test("live changes that don't fit are owned up to", () => {
    const changes = new Changes(1);
    for (const path of ["a", "b"]) changes.apply({ path, change: "added" }, ++seq);
    expect(changes.overflowed).toBe(true);
  });

  test("the clock stands still during a pause", () => {
    const state = (paused: boolean, time_ms: number) =>
      at(0, { kind: "state", paused, elapsed_ms: 1000, time_limit_ms: 1, cpu_limit_ms: 1 }, { time_ms });
    const tick = (time_ms: number) => ({ ...exit(9), time_ms });
    expect(recordOf(state(true, 1000), tick(5000)).elapsedMs).toBe(1000);
    expect(recordOf(state(false, 5000), tick(5500)).elapsedMs).toBe(1500);
  });

  test("thinning a long run's samples keeps the peak", () => {
    const samples = new Samples(10);
    for (let n = 0; n < 100; n++) {
      samples.add({
        time_ms: n,
        cpu_ms: n,
        cpu_percent: 0,
        memory_bytes: n === 3 ? 9 : 1,
        processes: 1,
        disk_bytes: 0,
      });
    }
    expect(samples.points.length).toBeLessThanOrEqual(10);
    expect(Math.max(...samples.points.map((point) => point.memory_bytes))).toBe(9);
  });
});
