import { tick } from "svelte";
import type { Allowance, Problem } from "../model";
import * as shell from "../shell";
import { Draft } from "./draft.svelte";
import { Run } from "./run.svelte";

/** A click that is on its way when another program brings up a project must not land on that project's Run. */
const HANDED_OVER_MS = 800;

/**
 * One thing that is open, whether or not it is on show. It is being opened until it has a draft, which is
 * Ready. Running and Done have a run as well. A stored run has no draft.
 */
export class Job {
  draft = $state.raw<Draft | null>(null);
  /** How many of an archive's files have been unpacked. */
  unpacked = $state(0);
  /** A run is about to be repeated, once its real hosts have been checked. */
  repeating = $state(false);
  /** How much of the run's news has been on show. */
  seen = $state.raw({ alarms: 0, end: false });
  #run = $state.raw<Run | null>(null);
  #cancel: (() => void) | null = null;
  #closed = false;

  constructor(
    readonly name: string,
    private opening: shell.Opening | null = null,
  ) {}

  get run(): Run | null {
    return this.#run;
  }

  /** Starts the new run, and lets go of the one before. */
  set run(run: Run | null) {
    const before = this.#run;
    this.#run = run;
    this.seen = { alarms: 0, end: false };
    // By then the old terminal is off the screen, and the new one has its size.
    void tick().then(() => {
      before?.leave();
      before?.screen.dispose();
      if (this.#run === run) run?.start();
    });
  }

  get live(): boolean {
    return this.run !== null && this.run.phase !== "done" && this.run.phase !== "reading";
  }

  get runId(): string | null {
    return this.run?.info?.id ?? null;
  }

  /** Reads the path, the first time that it is called. Rejects with why it can't be opened. */
  async load() {
    if (!this.opening || this.#cancel) return;
    const { id, handed_over, again } = this.opening;
    const { result, cancel } = shell.open(id, (files) => (this.unpacked = files));
    this.#cancel = cancel;
    const pause = new Promise((resolve) => setTimeout(resolve, handed_over ? HANDED_OVER_MS : 0));
    try {
      await Promise.all([result, pause]);
      const earlier = again ? await shell.report(again) : null;
      const draft = await Draft.open(id);
      if (this.#closed) return draft.preflight.cancel();
      if (earlier) draft.repeat(earlier);
      this.draft = draft;
    } catch (problem) {
      if (!this.#closed) throw problem;
    }
  }

  /** Stays on Ready instead if the archive was replaced. */
  async start() {
    const { run, draft } = this;
    if (!draft?.runnable || (await draft.reloadIfReplaced())) return;
    if (!this.#closed && this.run === run && draft.runnable) this.#launch(draft);
  }

  /** Goes back to Ready instead if the archive or the real hosts have changed, or there is a new warning. */
  async again(allowance?: Allowance) {
    const { run, draft } = this;
    if (!draft || this.repeating) return;
    this.repeating = true;
    const before = draft.foresight;
    const holds = !(await draft.reloadIfReplaced()) && (await before.holds());
    if (allowance && this.run === run) draft.allow(allowance);
    const after = draft.foresight;
    await after.loaded;
    this.repeating = false;
    if (this.run !== run) return;
    if (holds && after.outlooks && after.notices.every((notice) => before.warnsOf(notice)))
      this.#launch(draft);
    else this.edit();
  }

  /** Back to Ready. */
  edit() {
    if (this.live || !this.draft) return;
    this.draft.hasRun = true;
    this.draft.foresee();
    void this.draft.reloadIfReplaced();
    this.run = null;
  }

  close() {
    this.#closed = true;
    this.#cancel?.();
    this.draft?.preflight.cancel();
    this.run = null;
    if (this.opening) void shell.forget(this.opening.id);
  }

  #launch(draft: Draft) {
    if (this.live) return;
    draft.refusal = null;
    this.run = new Run(draft.project.name, draft.order, (problem: Problem) => {
      draft.refusal = problem;
      this.run = null;
    });
  }
}
