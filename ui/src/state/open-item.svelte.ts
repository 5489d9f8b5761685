import { tick } from "svelte";
import type { Allowance, OpenedPath, Problem } from "../model";
import * as shell from "../shell";
import { RunDraft } from "./draft.svelte";
import { Run } from "./run.svelte";

/**
 * When another program opens a project here, Ready appears only after this delay, so that a click meant for something
 * else can't land on Run.
 */
const HANDED_OVER_MS = 800;

/**
 * A project or run that is open in the sidebar. Without a draft it is still being opened. With one it shows the Ready
 * screen, and with a run as well, the run's screen. A stored run has a run and no draft.
 */
export class OpenItem {
  draft = $state.raw<RunDraft | null>(null);
  /** How many of an archive's files have been unpacked. */
  unpacked = $state(0);
  /** A run is about to be repeated, once its real hosts have been checked. */
  repeating = $state(false);
  /** How many of the run's warnings the user has seen, and whether they have seen it end. */
  seen = $state.raw({ warnings: 0, end: false });
  #run = $state.raw<Run | null>(null);
  #cancel: (() => void) | null = null;
  #closed = false;

  constructor(
    readonly name: string,
    private opening: OpenedPath | null = null,
  ) {}

  get run(): Run | null {
    return this.#run;
  }

  /** Starts the new run, and releases the previous one. */
  set run(run: Run | null) {
    const before = this.#run;
    this.#run = run;
    this.seen = { warnings: 0, end: false };
    // After a tick the old terminal is off the screen, and the new one has its size.
    void tick().then(() => {
      before?.leave();
      before?.terminal.dispose();
      if (this.#run === run) run?.start();
    });
  }

  get isRemote(): boolean {
    return this.opening?.is_remote ?? false;
  }

  get live(): boolean {
    return this.run !== null && this.run.phase !== "done" && this.run.phase !== "reading";
  }

  get runId(): string | null {
    return this.run?.info?.id ?? null;
  }

  /** Opens the path, on the first call only. Rejects with the reason if it can't be opened. */
  async load() {
    if (!this.opening || this.#cancel) return;
    const { id, handed_over, again } = this.opening;
    const { result, cancel } = shell.preparePath(id, (files) => (this.unpacked = files));
    this.#cancel = cancel;
    const pause = new Promise((resolve) => setTimeout(resolve, handed_over ? HANDED_OVER_MS : 0));
    try {
      await Promise.all([result, pause]);
      const previous = again ? await shell.report(again) : null;
      const draft = await RunDraft.open(id);
      if (this.#closed) return draft.preflight.cancel();
      if (previous) draft.repeat(previous);
      this.draft = draft;
    } catch (problem) {
      if (!this.#closed) throw problem;
    }
  }

  /** Starts the draft's run. Stays on Ready instead if the archive was replaced. */
  async start() {
    const { run, draft } = this;
    if (!draft?.runnable || (await draft.reloadIfReplaced())) return;
    if (!this.#closed && this.run === run && draft.runnable) this.#launch(draft);
  }

  /**
   * Repeats the run. Goes back to Ready instead if the archive or the real hosts have changed, or there is a new
   * warning.
   */
  async again(allowance?: Allowance) {
    const { run, draft } = this;
    if (!draft || this.repeating) return;
    this.repeating = true;
    const before = draft.networkCheck;
    const unchanged = !(await draft.reloadIfReplaced()) && (await before.isCurrent());
    if (allowance && this.run === run) draft.allow(allowance);
    const after = draft.networkCheck;
    await after.loaded;
    this.repeating = false;
    if (this.run !== run) return;
    if (unchanged && after.results && after.notices.every((notice) => before.warnsOf(notice)))
      this.#launch(draft);
    else this.edit();
  }

  /** Goes back to the Ready screen. */
  edit() {
    if (this.live || !this.draft) return;
    this.draft.hasRun = true;
    this.draft.recheckNetwork();
    void this.draft.reloadIfReplaced();
    this.run = null;
  }

  close() {
    this.#closed = true;
    this.#cancel?.();
    this.draft?.preflight.cancel();
    this.run = null;
    if (this.opening) void shell.closePath(this.opening.id);
  }

  #launch(draft: RunDraft) {
    if (this.live) return;
    draft.startError = null;
    draft.remember();
    this.run = new Run(draft.project.name, draft.request, (problem: Problem) => {
      draft.startError = problem;
      this.run = null;
    });
    this.run.preflight = draft.preflight;
  }
}
