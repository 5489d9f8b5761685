import type { Finding, Preview, Problem, Report, RunEvent } from "../model";
import { Attempts } from "./attempts";
import { Changes } from "./changes";
import { isDecoy, isNotable, type AttemptEvent, type EventOf } from "./events";
import { Findings } from "./findings";
import { Network } from "./network";
import { cite, type Place } from "./places";
import { Processes } from "./processes";
import { Questions } from "./questions";
import { Samples } from "./samples";
import { Steps } from "./steps";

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
  readonly steps = new Steps();
  readonly findings = new Findings();
  dropped: EventOf<"dropped">[] = [];
  notices: Problem[] = [];
  state: EventOf<"state"> | null = null;
  #nowMs = 0;
  #places = new Map<number, Place | null>();

  /** The time counted against the limit, which in a vetting is the step's. Pauses don't count. */
  get elapsedMs(): number {
    if (!this.state) return this.#nowMs - (this.steps.current?.time_ms ?? 0);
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
        return this.changes.apply(event, event.seq);
      case "sample":
        return this.samples.add(event);
      case "state":
        this.state = event;
        return;
      case "notice":
        return this.#notice(event);
      case "step":
        this.steps.begun = [...this.steps.begun, event];
        this.state = null;
        return this.processes.beginStep(event);
      case "step_end":
        this.steps.ended.set(event.index, event);
        return this.processes.endAll(event.time_ms);
      case "finding":
        this.#cite(event);
        return this.findings.add(event);
      case "dropped":
        this.dropped = [...this.dropped, event];
        return;
      case "output":
        return;
    }
  }

  finish(report: Report) {
    this.changes.settle(report.changes);
    this.processes.endAll(this.#nowMs);
    this.findings.settle(report.findings);
    for (const finding of report.findings) this.#cite(finding);
    for (const step of report.steps) this.steps.ended.set(step.index, step);
    for (const notice of report.notices) this.#notice(notice);
  }

  /** Where a link of a finding's chain leads. Null if the window no longer holds that event. */
  place(seq: number): Place | null {
    return this.#places.get(seq) ?? null;
  }

  #cite({ chain, from_run }: Finding) {
    if (from_run !== undefined) return;
    for (const { event } of chain)
      if (event !== null && !this.place(event)) this.#places.set(event, cite(this, event));
  }

  #attempt(stream: Attempts, event: AttemptEvent) {
    stream.add(event, this.processes.name(event.pid), this.processes.id(event.pid));
    if (isNotable(event)) this.processes.blame(event.pid);
    if (isDecoy(event)) this.processes.blame(event.pid, "decoys");
  }

  #traffic(event: EventOf<"network">) {
    const { pid, exchange, operation, result } = event;
    this.network.add(event, this.processes.name(pid), this.processes.id(pid));
    if (event.markers?.length) this.processes.mark(pid);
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
