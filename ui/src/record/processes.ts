import type { Exit } from "../model";
import { baseName } from "../text";
import type { EventOf } from "./events";

export type Process = {
  /** The `seq` of its first event: unlike a pid, never used twice. */
  id: number;
  pid: number;
  parentId: number | null;
  /** From the file it runs, not from `argv[0]`, which a program chooses freely. */
  name: string;
  /** The programs it has been, latest last. Empty while it is a copy of its parent. */
  execs: EventOf<"exec">[];
  execCount: number;
  startMs: number;
  end: (Exit & { ms: number; seq?: number }) | null;
  /** The step of a vetting that it belongs to. */
  step: EventOf<"step"> | null;
  blocked: number;
  /** Requests and streams that the gateway answered itself. */
  faked: number;
  decoys: number;
  /** Whether it sent a decoy's marker. */
  marked: boolean;
  /** A finding leads here, so it is never let go. */
  cited: boolean;
};

export type Branch = { process: Process; depth: number };

const EXECS_HELD = 20;

/** The process tree. */
export class Processes {
  seen = 0;
  forgotten = 0;
  #all: Process[] = [];
  #byPid = new Map<number, Process>();
  #tree: Branch[] | null = null;
  #step: EventOf<"step"> | null = null;

  constructor(private cap = 20_000) {}

  name(pid: number): string {
    return this.#byPid.get(pid)?.name ?? (pid > 1 ? `process ${pid}` : "");
  }

  id(pid: number): number | null {
    return this.#byPid.get(pid)?.id ?? null;
  }

  /** The one that had this pid when an event happened. */
  at(pid: number, seq: number): Process | undefined {
    return this.#all.findLast((process) => process.pid === pid && process.id <= seq);
  }

  begin(event: EventOf<"exec" | "fork">) {
    if (event.pid <= 1) return;
    const known = this.#byPid.get(event.pid);
    const process = known && !known.end ? known : this.#create(event);
    if (event.kind !== "exec") return;
    process.name = baseName(event.path);
    process.execCount++;
    if (process.execs.push(event) > EXECS_HELD) process.execs.splice(1, 1);
  }

  end({ seq, pid, code, signal, outlived, time_ms }: EventOf<"exit">) {
    const process = this.#byPid.get(pid);
    if (process) process.end ??= { code, signal, outlived, seq, ms: time_ms };
  }

  endAll(ms: number) {
    for (const process of this.#all) process.end ??= { ms };
  }

  /** Process ids start again. */
  beginStep(step: EventOf<"step">) {
    this.endAll(step.time_ms);
    this.#byPid.clear();
    this.#step = step;
  }

  mark(pid: number) {
    const process = this.#byPid.get(pid);
    if (process) process.marked = true;
  }

  cite(seq: number): Process | undefined {
    const process = this.#all.findLast(
      ({ id, execs, end }) => id === seq || end?.seq === seq || execs.some((exec) => exec.seq === seq),
    );
    if (process) process.cited = true;
    return process;
  }

  blame(pid: number, tally: "blocked" | "faked" | "decoys" = "blocked") {
    const process = this.#byPid.get(pid);
    if (process) process[tally]++;
  }

  /** Every process after its parent. One whose parent is unknown is a root. */
  tree(): Branch[] {
    if (this.#tree) return this.#tree;
    const children = new Map(this.#all.map(({ id }) => [id, [] as Process[]]));
    const roots: Process[] = [];
    for (const process of this.#all) (children.get(process.parentId ?? -1) ?? roots).push(process);
    const tree: Branch[] = [];
    const stack = roots.reverse().map((process) => ({ process, depth: 0 }));
    for (let branch; (branch = stack.pop());) {
      tree.push(branch);
      const below = children.get(branch.process.id) ?? [];
      for (const process of below.reverse()) stack.push({ process, depth: branch.depth + 1 });
    }
    return (this.#tree = tree);
  }

  #create({ seq, pid, parent, time_ms }: EventOf<"exec" | "fork">): Process {
    const above = this.#byPid.get(parent);
    const process: Process = {
      id: seq,
      pid,
      parentId: above?.id ?? null,
      name: above?.name ?? `process ${pid}`,
      execs: [],
      execCount: 0,
      startMs: time_ms,
      end: null,
      blocked: 0,
      faked: 0,
      decoys: 0,
      marked: false,
      cited: false,
      step: this.#step,
    };
    if (this.#all.length >= this.cap) this.#forgetEnded();
    this.#all.push(process);
    this.#byPid.set(pid, process);
    this.#tree = null;
    this.seen++;
    return process;
  }

  /** Lets the oldest ended processes go, those without a badge first. */
  #forgetEnded() {
    const ended = this.#all.filter(({ end, cited }) => end && !cited);
    const badged = ({ blocked, faked, decoys, marked }: Process) => +(marked || blocked + faked + decoys > 0);
    ended.sort((a, b) => badged(a) - badged(b));
    const gone = new Set(ended.slice(0, Math.ceil(this.cap / 4)));
    this.#all = this.#all.filter((process) => !gone.has(process));
    for (const process of gone) if (this.#byPid.get(process.pid) === process) this.#byPid.delete(process.pid);
    this.forgotten += gone.size;
  }
}
