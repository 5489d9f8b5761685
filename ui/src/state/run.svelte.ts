import type { Problem, Report, RunInfo, Update } from "../model";
import { RunRecord } from "../record/record";
import * as shell from "../shell";
import { Keyboard } from "../terminal/keyboard";
import { Screen } from "../terminal/screen";
import { Bench } from "./bench.svelte";
import { Offers } from "./offers.svelte";

/** However fast events come, the lists are redrawn no more often than this. */
const REDRAW_MS = 80;

export type Phase = "reading" | "starting" | "running" | "paused" | "stopping" | "done";

/** One run, from the press of Run to its report. */
export class Run {
  info = $state.raw<RunInfo | null>(null);
  report = $state.raw<Report | null>(null);
  /** Why there will be no report. */
  lost = $state.raw<Problem | null>(null);
  /** A control that did not reach the engine. */
  trouble = $state.raw<Problem | null>(null);
  readonly screen: Screen;
  readonly bench = new Bench();
  readonly offers = new Offers();
  #stopping = $state(false);
  #revision = $state(0);
  #record = new RunRecord();
  #redrawDue = false;

  constructor(
    readonly name: string,
    readonly order: shell.Order,
    private refused: (problem: Problem) => void,
  ) {
    const keyboard = new Keyboard((bytes) => this.#tell((id) => shell.write(id, bytes)));
    this.screen = new Screen({
      input: (bytes) => void keyboard.send(bytes),
      resize: (size) => this.steer({ kind: "resize", ...size }),
    });
  }

  /** Whatever reads this is run again when the record has grown. */
  get record(): RunRecord {
    void this.#revision;
    return this.#record;
  }

  /** A fresh copy of a part of the record. Parts change in place, which Svelte can't see. */
  current<T extends object>(part: T): T {
    void this.#revision;
    return { ...part };
  }

  get phase(): Phase {
    if (this.report || this.lost) return "done";
    if (this.#stopping) return "stopping";
    if (!this.info) return "starting";
    return this.record.state?.paused ? "paused" : "running";
  }

  /** The profile and the layers in force, which in a vetting are the current step's. */
  get setting(): Pick<RunInfo, "profile" | "layers"> | null {
    return this.record.steps.current ?? this.info;
  }

  /** Call once the screen is shown, so that the program starts with the right terminal size. */
  start() {
    shell.start(this.order, this.screen.size, (message) => this.#receive(message)).catch(this.refused);
  }

  /** Call once it is no longer shown. */
  leave() {
    if (this.report) void shell.release(this.report.id);
  }

  steer(action: shell.Action) {
    if (action.kind === "stop") this.#stopping = true;
    void this.#tell((id) => shell.steer(id, action));
  }

  preview(port: number) {
    void this.#tell((id) => shell.preview(id, port));
  }

  openPreview(port: number) {
    void this.#tell((id) => shell.openPreview(id, port));
  }

  protected async finish(report: Report) {
    await this.screen.close();
    this.#record.finish(report);
    this.bench.follow();
    this.report = report;
    this.#revision++;
  }

  async #tell(send: (id: string) => Promise<unknown>) {
    try {
      if (this.info) await send(this.info.id);
    } catch (problem) {
      this.trouble = problem as Problem;
      this.#stopping = false;
    }
  }

  #receive(message: shell.Message) {
    if ("started" in message) {
      this.info = message.started;
      // Either may have been asked for while the run had no id yet.
      this.steer(this.#stopping ? { kind: "stop" } : { kind: "resize", ...this.screen.size });
    } else if ("lost" in message) {
      this.lost = message.lost;
      void this.screen.close();
    } else {
      void this.#update(message.update);
    }
  }

  async #update(update: Update) {
    if ("finished" in update) return this.finish(update.finished);
    for (const event of update.events) this.#record.add(event);
    this.#redrawSoon();
    await this.screen.write(
      update.events.filter((event) => event.kind === "output" || event.kind === "step"),
    );
    await this.#tell(shell.acknowledge);
  }

  #redrawSoon() {
    if (this.#redrawDue) return;
    this.#redrawDue = true;
    setTimeout(() => {
      this.#redrawDue = false;
      this.#revision++;
    }, REDRAW_MS);
  }
}
