import type { Preview, Problem, Report, RunEvent } from "../model";
import { Attempts } from "./attempts";
import { Changes } from "./changes";
import { isNotable, type AttemptEvent, type EventOf } from "./events";
import { Network } from "./network";
import { Processes } from "./processes";
import { Questions } from "./questions";
import { Samples } from "./samples";

export type Stream = "files" | "network" | "syscalls";
export type CallCount = { name: string; calls: number; refused: number; notable: boolean };

/** What the window holds of one run, but for its output. Plain data: nothing here is reactive. */
export class RunRecord {
  readonly files = new Attempts();
  readonly network = new Network();
  readonly questions = new Questions();
  readonly previews = new Map<number, Preview>();
  readonly syscalls = new Attempts();
  readonly calls = new Map<string, CallCount>();
  readonly processes = new Processes();
  readonly changes = new Changes();
  readonly samples = new Samples();
  notices: Problem[] = [];
  state: EventOf<"state"> | null = null;
  #nowMs = 0;

  /** The time counted against the limit. Pauses don't count. */
  get elapsedMs(): number {
    if (!this.state) return this.#nowMs;
    return this.state.elapsed_ms + (this.state.paused ? 0 : this.#nowMs - this.state.time_ms);
  }

  add(event: RunEvent) {
    this.#nowMs = event.time_ms;
    switch (event.kind) {
      case "exec":
        if (event.result !== "allowed") return this.#attempt(this.files, event);
        return this.processes.begin(event);
      case "fork":
        return this.processes.begin(event);
      case "exit":
        return this.processes.end(event);
      case "file":
        return this.#attempt(this.files, event);
      case "network":
        return this.#traffic(event);
      case "question":
        return this.questions.ask(event);
      case "answer":
        return this.questions.settle(event);
      case "preview":
        this.previews.set(event.port, event);
        return;
      case "syscall":
        this.#count(event);
        return this.#attempt(this.syscalls, event);
      case "change":
        return this.changes.apply(event);
      case "sample":
        return this.samples.add(event);
      case "state":
        this.state = event;
        return;
      case "notice":
        return this.#notice(event);
      case "output":
        return;
    }
  }

  finish(report: Report) {
    this.changes.settle(report.changes);
    this.processes.endAll(this.#nowMs);
    for (const notice of report.notices) this.#notice(notice);
  }

  #attempt(stream: Attempts, event: AttemptEvent) {
    stream.add(event, this.processes.name(event.pid), this.processes.id(event.pid));
    if (isNotable(event)) this.processes.blame(event.pid);
  }

  #traffic(event: EventOf<"network">) {
    const { pid, exchange, operation, result } = event;
    this.network.add(event, this.processes.name(pid), this.processes.id(pid));
    if (exchange !== undefined && operation !== "end") return;
    if (isNotable(event)) this.processes.blame(pid);
    else if (operation === "end" && result === "faked") this.processes.blame(pid, "faked");
  }

  #count(event: EventOf<"syscall">) {
    const { name } = event;
    const tally = this.calls.get(name) ?? { name, calls: 0, refused: 0, notable: false };
    this.calls.set(name, tally);
    tally.calls++;
    if (event.result === "blocked") tally.refused++;
    tally.notable ||= isNotable(event);
  }

  #notice(notice: Problem) {
    if (!this.notices.some(({ message }) => message === notice.message))
      this.notices = [...this.notices, notice];
  }
}
