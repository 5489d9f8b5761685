import type { Focus, Problem, Report, RunInfo, Update } from "../model";
import { RunRecord } from "../record/record";
import * as shell from "../shell";
import { Keyboard } from "../terminal/keyboard";
import { Screen } from "../terminal/screen";
import { readAccount, type Account } from "./account";
import { Bench } from "./bench.svelte";
import { Lens } from "./lens.svelte";
import { Offers } from "./offers.svelte";

/** However fast events come, what follows the record is redrawn no more often than this. */
const REDRAW_MS = 30;

export type Phase = "reading" | "starting" | "running" | "paused" | "stopping" | "done";

/** One run, from the press of Run to its report. */
export class Run {
  info = $state.raw<RunInfo | null>(null);
  /** Without its `changes`. */
  report = $state.raw<Report | null>(null);
  /** It comes with the report, unless the record can't be read. */
  account = $state.raw<Account | null>(null);
  /** Why there will be no report. */
  lost = $state.raw<Problem | null>(null);
  /** A control that did not reach the engine. */
  trouble = $state.raw<Problem | null>(null);
  /** Who started it, if this window did not. */
  readonly starter: string | undefined = undefined;
  readonly screen: Screen;
  readonly bench = new Bench();
  readonly offers = new Offers();
  readonly lens = new Lens(() => ({ run: this.id, focus: this.focus, views: this.bench.shown }));
  #stopping = $state(false);
  #revision = $state(0);
  #record = new RunRecord();
  #redrawDue = false;
  #left = false;

  constructor(
    readonly name: string,
    readonly order: shell.Order,
    private refused: (problem: Problem) => void,
  ) {
    this.bench.views.syscalls.counted = order.trace_all;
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

  get id(): string | undefined {
    return this.info?.id;
  }

  get focus(): Focus {
    const { selection } = this.bench;
    return selection.focus(selection.finding === null ? [] : this.record.findings.list);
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
    shell.start(this.order, this.screen.size, (message) => this.receive(message)).catch(this.refused);
  }

  /** Call once it is no longer shown. */
  leave() {
    this.#left = true;
    const { id } = this;
    void this.lens.close().then(() => (id === undefined ? null : shell.release(id)));
  }

  /** Opens the list that has one of a finding's events. */
  cite(seq: number, finding: number) {
    void this.#tell(async (id) => this.bench.show(seq, await shell.place(id, seq), finding));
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

  protected async finish(report: Report): Promise<void> {
    const account = readAccount(report).catch((problem: Problem) => void (this.trouble = problem));
    await Promise.all([account, this.screen.close(), this.lens.shown && this.lens.refresh()]);
    // Reading its account has opened it again.
    if (this.#left) return void shell.release(report.id);
    this.account = (await account) ?? null;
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

  protected receive(message: shell.Message) {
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
    if (update.events.some(({ kind }) => kind !== "output")) this.#redrawSoon();
    this.lens.grew();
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
