import { describe, expect, test } from "vitest";
import type { Detail, RunEvent } from "../model";
import { describeExit, shorten, attemptTarget } from "./attempt-text";
import type { EventOf } from "./events";
import { describeEvent } from "./event-text";
import { RunRecord } from "./record";
import { Samples } from "./samples";
import { term } from "./search-terms";

let seq = 0;
const at = <D extends Detail>(pid: number, detail: D, more: Partial<RunEvent> = {}) =>
  ({ seq: ++seq, time_ms: seq, pid, ...detail, ...more }) as unknown as EventOf<D["kind"]>;
const exit = (pid: number) => at(pid, { kind: "exit", code: 0 });

function recordOf(...events: RunEvent[]) {
  const record = new RunRecord();
  for (const event of events) record.add(event);
  return record;
}

describe("words", () => {
  test("output is its text on one line or, if it has none, what it does", () => {
    const output = at(0, { kind: "output", stream: "terminal", text: "" });
    expect(describeEvent(output, "hidden\n\nshown\n")[1]).toBe("hidden ⏎ shown");
    expect(describeEvent({ ...output, routine: "A spinner" }, "")[1]).toBe("(A spinner)");
  });

  test("a read of the environment says how much was read", () => {
    const reads = [at(2, { kind: "environment" }), at(2, { kind: "environment", name: "NPM_TOKEN" })];
    expect(reads.map((read) => describeEvent(read)[1])).toEqual([
      "The whole environment was read",
      "The variable NPM_TOKEN was read",
    ]);
  });

  test("a name becomes one word of a search, however it is spelled", () => {
    const names = ["/a b", '/a" -result:blocked', "/a\u202eb", '"'];
    expect(names.map((name) => term("path", name))).toEqual(['path:^"/a b"$', "path:^/a", "path:^/a", null]);
  });

  test("subjects are written as people write them", () => {
    const connect = {
      kind: "network",
      operation: "connect",
      protocol: "tcp",
      port: 80,
      result: "blocked",
    } as const;
    expect(attemptTarget(at(2, { ...connect, address: "::1" }))).toBe("[::1]:80");
    expect(attemptTarget(at(2, { ...connect, operation: "lookup", host: "a.test" }))).toBe("a.test");
    expect(["/home/jar/a", "/home/jargon"].map((path) => shorten(path, "/home/jar"))).toEqual([
      "~/a",
      "/home/jargon",
    ]);
    expect([{ code: 0 }, { signal: 9 }, { signal: 31 }, {}].map(describeExit)).toEqual([
      "exit 0",
      "SIGKILL",
      "SIGSYS",
      "ended",
    ]);
  });
});

describe("a run", () => {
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

  test("a stretch of time has its own peaks and CPU time, even between two samples", () => {
    const samples = new Samples();
    for (const [index, memory_bytes] of [9, 2, 5, 1].entries()) {
      const time_ms = 100 * (index + 1);
      samples.add({
        time_ms,
        cpu_ms: time_ms / 2,
        cpu_percent: 0,
        memory_bytes,
        processes: 1,
        disk_bytes: 0,
      });
    }
    expect(samples.during(150, 400)).toMatchObject({ memory_bytes: 5, cpu_ms: 150 });
    expect(samples.during(110, 120)).toMatchObject({ memory_bytes: 2, cpu_ms: 50 });
    expect(samples.during(0, 100)).toMatchObject({ memory_bytes: 9, cpu_ms: 50 });
    expect(samples.during(500, 600)).toBeNull();
  });
});
