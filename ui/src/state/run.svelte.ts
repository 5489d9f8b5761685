import type {
  DroppedFile,
  TimelineFilter,
  Problem,
  Report,
  RunCommand,
  RunInfo,
  RunMessage,
  SourceLine,
  StartRequest,
  Update,
} from "../model";
import { RunRecord } from "../record/record";
import * as shell from "../shell";
import { SourceBrowser } from "../source/browser.svelte";
import { SourceHistory } from "../source/source-history.svelte";
import { InputQueue } from "../terminal/input-queue";
import { TerminalScreen } from "../terminal/screen";
import { readRunTotals, type RunTotals } from "./run-totals";
import { RunLayout } from "./run-layout.svelte";
import { TimelineQuery } from "./timeline-query.svelte";
import type { Preflight } from "./preflight.svelte";
import { PreviewPorts } from "./preview-ports.svelte";

/** However fast events come, what follows the record is redrawn no more often than this. */
const REDRAW_MS = 30;

export type RunPhase = "reading" | "starting" | "running" | "paused" | "stopping" | "done";

/** One run, from the press of Run to its report. */
export class Run {
  info = $state.raw<RunInfo | null>(null);
  /** The final report, without its `changes`. */
  report = $state.raw<Report | null>(null);
  /** The summary's totals. They are set with the report, unless the record can't be read. */
  totals = $state.raw<RunTotals | null>(null);
  /** Why there will be no report. */
  lost = $state.raw<Problem | null>(null);
  /** Why the last control, such as Stop, did not reach the engine. */
  controlError = $state.raw<Problem | null>(null);
  /** The file that the run was last exported to. */
  exportedTo = $state<string | null>(null);
  /** Who started the run, if this window did not. */
  readonly frontendName: string | undefined = undefined;
  readonly terminal: TerminalScreen;
  readonly layout = new RunLayout();
  readonly previewPorts = new PreviewPorts();
  readonly timeline = new TimelineQuery(() => ({
    run: this.id,
    filter: this.filter,
    views: this.layout.visibleViews,
  }));
  /** The scan from before the run, which marks the source until there is a report. */
  preflight: Preflight | null = null;
  readonly source: SourceBrowser = new SourceBrowser({
    subject: () => (this.id === undefined ? null : { run: this.id }),
    version: () => this.report,
    reading: () => this.report ?? { entry_points: [], ...this.preflight?.scan, findings: this.#liveFindings },
    command: () => this.info?.command.join(" ") ?? "",
    dropped: () => this.report?.dropped_files ?? [],
  });
  readonly sourceHistory = new SourceHistory(this.layout, this.source);
  /** The list is replaced only when a finding comes, so what reads this is not redrawn with every event. */
  #liveFindings = $derived.by(() => this.record.findings.list);
  #stopping = $state(false);
  #revision = $state(0);
  #record = new RunRecord();
  #redrawDue = false;
  #left = false;

  constructor(
    readonly name: string,
    readonly request: StartRequest,
    private onStartError: (problem: Problem) => void,
  ) {
    this.layout.views.syscalls.counted = request.trace_all;
    const inputQueue = new InputQueue((bytes) => this.#send((id) => shell.writeInput(id, bytes)));
    this.terminal = new TerminalScreen({
      input: (bytes) => void inputQueue.send(bytes),
      resize: (size) => this.control({ resize: size }),
    });
  }

  /** The run's record. Reactive code that reads it runs again when the record has grown. */
  get record(): RunRecord {
    void this.#revision;
    return this.#record;
  }

  get id(): string | undefined {
    return this.info?.id;
  }

  get filter(): TimelineFilter {
    const { selection } = this.layout;
    return selection.filter(selection.finding === null ? [] : this.record.findings.list);
  }

  get phase(): RunPhase {
    if (this.report || this.lost) return "done";
    if (this.#stopping) return "stopping";
    if (!this.info) return "starting";
    return this.record.state?.paused ? "paused" : "running";
  }

  /** The profile and the layers in force, which in a vetting are the current step's. */
  get activeSandbox(): Pick<RunInfo, "profile" | "layers"> | null {
    return this.record.steps.current ?? this.info;
  }

  /** Call once the terminal is shown, so that the program starts with the right terminal size. */
  start() {
    shell
      .start(this.request, this.terminal.size, (message) => this.receive(message))
      .catch(this.onStartError);
  }

  /** Releases the run in the engine. Call once it is no longer shown. */
  leave() {
    this.#left = true;
    const { id } = this;
    void this.timeline.close().then(() => (id === undefined ? null : shell.release(id)));
  }

  /** Opens the list that has one of a finding's events. */
  showEvidence(seq: number, finding: number) {
    void this.#send(async (id) => this.layout.show(seq, await shell.locateEvent(id, seq), finding));
  }

  /** Opens the source view at a line, or on evaluated or dropped text. */
  showSource(at: SourceLine | DroppedFile) {
    this.sourceHistory.remember();
    this.source.show(at);
    this.layout.front = "source";
  }

  control(command: RunCommand) {
    if (command === "stop") this.#stopping = true;
    void this.#send((id) => shell.sendRunCommand(id, command));
  }

  preview(port: number) {
    void this.#send((id) => shell.preview(id, port));
  }

  openPreview(port: number) {
    void this.#send((id) => shell.openPreview(id, port));
  }

  protected async finish(report: Report): Promise<void> {
    const totals = readRunTotals(report).catch((problem: Problem) => void (this.controlError = problem));
    await Promise.all([totals, this.terminal.close(), this.timeline.visible && this.timeline.refresh()]);
    // Reading the totals has opened the run in the engine again.
    if (this.#left) return void shell.release(report.id);
    this.totals = (await totals) ?? null;
    this.#record.finish(report);
    this.layout.keepEnlargedListVisible();
    this.report = report;
    this.#revision++;
  }

  async #send(send: (id: string) => Promise<unknown>) {
    try {
      if (this.info) await send(this.info.id);
    } catch (problem) {
      this.controlError = problem as Problem;
      this.#stopping = false;
    }
  }

  protected receive(message: RunMessage) {
    if ("started" in message) {
      this.info = message.started;
      // A stop or a resize may have been asked for while the run had no id yet.
      this.control(this.#stopping ? "stop" : { resize: this.terminal.size });
    } else if ("lost" in message) {
      this.lost = message.lost;
      void this.terminal.close();
    } else {
      void this.#update(message.update);
    }
  }

  async #update(update: Update) {
    if ("finished" in update) return this.finish(update.finished);
    for (const event of update.events) this.#record.add(event);
    if (update.events.some(({ kind }) => kind !== "output")) this.#redrawSoon();
    this.timeline.onNewEvents();
    await this.terminal.write(
      update.events.filter((event) => event.kind === "output" || event.kind === "step"),
    );
    await this.#send(shell.acknowledge);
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
