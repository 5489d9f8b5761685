import { tick } from "svelte";
import type { Allowance, OpenedPath, Problem } from "../model";
import { Script } from "../script/script.svelte";
import * as shell from "../shell";
import { RunDraft } from "./draft.svelte";
import { enlarged } from "./enlarged.svelte";
import type { NetworkCheck } from "./network-check.svelte";
import { Run } from "./run.svelte";
import { SaveWatch } from "./save-watch.svelte";
import { until } from "./until.svelte";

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
  /** The editor, for a snippet or a copy of a script. */
  script = $state.raw<Script | null>(null);
  /** The script's folder was included until a copy was made. */
  leftItsFolder = $state(false);
  readonly saves: SaveWatch | null;
  /** A run is about to start, once its code has been read again and its real hosts have been checked. */
  repeating = $state(false);
  /** How many of the run's warnings the user has seen, and whether they have seen it end. */
  seen = $state.raw({ warnings: 0, end: false });
  #run = $state.raw<Run | null>(null);
  #cancel: (() => void) | null = null;
  #closed = false;
  /** The real hosts and warnings that the user started the current run with. */
  #agreed: NetworkCheck | null = null;
  /** The last of the changes to the engine's copy and the draft, which are made one at a time. */
  #queue: Promise<unknown> = Promise.resolve();

  constructor(
    readonly name: string,
    private opening: OpenedPath | null = null,
  ) {
    this.saves = opening && new SaveWatch(opening.id);
  }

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

  /** Whether the code has changed since the draft last read it. */
  get isOutdated(): boolean {
    return !!this.saves?.hasChanges || this.script?.isSaved === false;
  }

  /** Whether both the copy and its original have been changed. */
  get hasConflict(): boolean {
    return !!this.saves?.isNewerThanCopy && !!this.script?.isEdited;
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
      this.saves?.watch(false);
      // A snippet that the editor can't take is still shown and run, and "Edit a copy" gives the cause.
      const snippet = await shell.readSnippet(id).catch(() => null);
      const draft = await RunDraft.open(id);
      if (this.#closed) return draft.cancelScans();
      if (snippet) this.script = new Script(id, draft.project.name, ...snippet);
      if (previous) draft.repeat(previous);
      this.draft = draft;
    } catch (problem) {
      if (!this.#closed) throw problem;
    }
  }

  /** Starts the draft's run. Stays on Ready instead if the archive was replaced, or changed code brings a warning. */
  async start() {
    const { run, draft } = this;
    if (!draft?.runnable) return;
    if (this.script || this.isOutdated || draft.isRereading) return this.again();
    if (await draft.reloadIfReplaced()) return;
    if (!this.#closed && this.run === run && draft.runnable) this.#launch(draft);
  }

  /**
   * Stops the run if it is live, and repeats it on the code as that is now. Goes back to Ready instead if the archive,
   * the plan's profiles or the real hosts have changed, or there is a new warning.
   */
  async again(allowance?: Allowance) {
    const { run, draft } = this;
    if (!draft || this.repeating) return;
    this.repeating = true;
    if (this.script) this.script.isInUse = false;
    const before = (run && this.#agreed) ?? draft.networkCheck;
    if (this.live) run?.control("stop");
    await until(() => !this.live);
    const isRead = await this.#enqueue(() => this.#reread(draft));
    if (isRead && draft.vetting) await until(() => !draft.isRereading && !draft.preflight.pending);
    const unchanged = !(await draft.reloadIfReplaced()) && (await before.isCurrent());
    if (allowance && this.run === run) draft.allow(allowance);
    const after = draft.networkCheck;
    await after.loaded;
    this.repeating = false;
    if (this.#closed || this.run !== run || !isRead) return;
    if (unchanged && draft.hasWork && after.addsNothingTo(before)) this.#launch(draft);
    else if (run) this.edit();
    else draft.recheckNetwork();
  }

  /** Brings Ready up to date with the editor and the files. */
  refresh() {
    void this.#enqueue(async () => {
      const { draft } = this;
      if (!draft || this.run || this.repeating || !this.isOutdated) return;
      await this.#reread(draft);
      const check = draft.networkCheck;
      await check.loaded;
      if (!(await check.isCurrent()) && !this.repeating) draft.recheckNetwork();
    });
  }

  /** Opens the editor on a copy of the script. Rejects with the reason if it can't be edited. */
  async editCopy() {
    const { draft, opening, saves } = this;
    if (!draft || !opening || !saves) return;
    const content = await shell.copyScript(opening.id);
    if (this.script) return;
    const script = new Script(opening.id, draft.project.name, content, true);
    if (this.run && !saves.hasChanges) script.markAsRun();
    this.leftItsFolder = draft.includeFolder;
    draft.includeFolder = false;
    saves.watch(false);
    saves.markAsCopied();
    this.script = script;
    enlarged.pane = null;
    if (this.run?.layout.front === "source") this.run.layout.front = "panels";
  }

  /** Replaces the copy's text with that of the original, which another editor has saved. */
  async loadOriginal() {
    await this.#enqueue(async () => {
      await this.script?.loadOriginal();
      this.saves?.markAsCopied();
    });
  }

  /** Closes the editor, and goes back to Ready with the original. */
  async discardCopy() {
    await this.#enqueue(async () => {
      const { opening, saves } = this;
      if (!opening || !saves || this.live) return;
      await shell.discardCopy(opening.id);
      this.script?.view.destroy();
      this.script = null;
      saves.hasChanges = true;
      if (this.run) this.edit();
    });
    this.refresh();
  }

  /** Calls `go`, after the user has agreed to lose any edits that were neither run nor saved. */
  confirmDiscard(go: () => void) {
    if (!this.script?.isOnlyHere) return go();
    enlarged.pane = null;
    this.script.onDiscard = go;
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
    this.draft?.cancelScans();
    this.script?.view.destroy();
    this.run = null;
    if (this.opening) void shell.closePath(this.opening.id);
  }

  /** Does `work` after the earlier changes, and says whether it succeeded. If not, the cause is shown. */
  #enqueue(work: () => Promise<void>): Promise<boolean> {
    const done = this.#queue.then(work).then(
      () => true,
      (problem: Problem) => {
        if (this.script) this.script.problem = problem;
        else if (this.draft) {
          this.draft.startError = problem;
          if (this.run) this.edit();
        }
        return false;
      },
    );
    this.#queue = done;
    return done;
  }

  /** Gives the engine the editor's text, and begins to scan the code again if it has changed. */
  async #reread(draft: RunDraft) {
    const { script, saves } = this;
    // A copy that has no edits follows its original.
    if (script && saves?.isNewerThanCopy && !this.hasConflict) {
      await script.loadOriginal();
      saves.markAsCopied();
    }
    const { isOutdated } = this;
    if (saves) saves.hasChanges = false;
    await script?.save();
    if (isOutdated) await draft.reread();
    if (script) script.problem = null;
  }

  #launch(draft: RunDraft) {
    if (this.live) return;
    const { script, saves } = this;
    draft.startError = null;
    draft.remember();
    this.#agreed = draft.networkCheck;
    // A save that this run does not have is still offered.
    if (!saves?.hasChanges && !this.hasConflict) saves?.dismiss();
    script?.markAsRun();
    this.run = new Run(draft.project.name, draft.request, (problem: Problem) => {
      draft.startError = problem;
      if (script) script.ran = null;
      this.run = null;
    });
    this.run.preflight = draft.latestScan;
  }
}
