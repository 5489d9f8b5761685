import type { Allowance, Diagnosis, Example, Problem, Report } from "../model";
import * as shell from "../shell";
import { count } from "../text";
import { Draft } from "./draft.svelte";
import { loadGlossary } from "./glossary.svelte";
import { Library } from "./library.svelte";
import { Replay } from "./replay.svelte";
import { Run } from "./run.svelte";

/**
 * What the window has open. Start has no draft, Ready has a draft, Running and Done have a run as well. A
 * stored run has no draft.
 */
export class Desk {
  draft = $state.raw<Draft | null>(null);
  run = $state.raw<Run | null>(null);
  diagnosis = $state.raw<Diagnosis | null>(null);
  /** Why the last thing offered was not opened. */
  problem = $state.raw<Problem | null>(null);
  examples = $state.raw<Example[]>([]);
  dragging = $state(false);
  /** What is being opened. An archive takes a while. */
  opening = $state.raw<shell.Opening | null>(null);
  /** A run is about to be repeated, once its real hosts have been checked. */
  repeating = $state(false);
  readonly library = new Library();
  /** Whether History, and not Start, lies under what is open. */
  browsing = $state(false);
  #visits = 0;

  get busy(): boolean {
    return this.run !== null && this.run.phase !== "done" && this.run.phase !== "reading";
  }

  attach() {
    shell
      .attach((signal) => {
        if (signal.kind === "drag") this.dragging = signal.over;
        else void this.#open(signal);
      })
      .catch(this.#fail);
    this.diagnose();
    shell.examples().then((examples) => (this.examples = examples), this.#fail);
    loadGlossary().catch(this.#fail);
  }

  diagnose() {
    this.diagnosis = null;
    void shell
      .doctor()
      .catch(({ message, remedy }: Problem): Diagnosis => ({
        ok: false,
        checks: [{ name: "Belljar", state: "off", detail: message, remedy }],
      }))
      .then((diagnosis) => (this.diagnosis = diagnosis));
  }

  choose(folder: boolean) {
    shell.choose(folder).catch(this.#fail);
  }

  chooseExample(name: string) {
    shell.chooseExample(name).catch(this.#fail);
  }

  start() {
    if (this.draft?.runnable) this.#launch(this.draft);
  }

  /** Goes back to Ready instead if the real hosts have changed by themselves, or there is a new warning. */
  async again(allowance?: Allowance) {
    const { run, draft } = this;
    if (!draft || this.repeating) return;
    this.repeating = true;
    const before = draft.foresight;
    const holds = await before.holds();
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
    if (this.busy) return;
    if (this.draft) this.draft.hasRun = true;
    this.draft?.foresee();
    this.run = this.problem = null;
  }

  /** Back to Start, or to History if that is where this was opened from. */
  close() {
    if (this.busy) return;
    this.#visits++;
    this.draft?.preflight.cancel();
    this.run = this.draft = this.problem = this.opening = null;
  }

  /** Back to Start. */
  home() {
    this.close();
    this.browsing = false;
    Object.assign(this.library, { search: "", pair: null, comparing: null, refusal: null });
  }

  browse(selected: string | null = null) {
    if (this.busy) return;
    this.home();
    // An old list would shift under the pointer when the new one came.
    this.library.history = null;
    this.library.find("");
    this.library.selected = selected;
    this.browsing = true;
  }

  compare(id: string) {
    if (this.run) this.browse(id);
    this.library.comparing = id;
  }

  reopen(id: string) {
    void this.#visit(id, async (report) => {
      return new Replay(report, (problem) => {
        this.close();
        this.problem = problem;
      });
    });
  }

  continueFrom(id: string) {
    void this.#visit(id, Draft.after);
  }

  /** A slow answer is dropped if the user has gone elsewhere meanwhile. */
  async #visit(id: string, open: (report: Report) => Promise<Run | Draft>) {
    const visit = ++this.#visits;
    const opened = await shell
      .report(id)
      .then(open)
      .catch((problem: Problem) => problem);
    if (visit !== this.#visits || this.busy) return;
    if (!(opened instanceof Run || opened instanceof Draft)) return this.#fail(opened);
    this.close();
    this.library.comparing = null;
    if (opened instanceof Run) this.run = opened;
    else this.draft = opened;
  }

  #launch(draft: Draft) {
    if (this.busy) return;
    draft.refusal = this.problem = null;
    this.run = new Run(draft.project.name, draft.order, (problem) => {
      draft.refusal = problem;
      this.run = null;
    });
  }

  async #open(opening: shell.Opening) {
    if (this.busy) {
      this.problem = {
        code: "bad_option",
        message: "That was not opened, because a run is going on.",
        remedy: "Stop the run or let it end, then drop it again.",
      };
      return;
    }
    // The earlier project goes at once, so that Run can't be pressed on the wrong one.
    this.home();
    this.opening = opening;
    const opened = await Draft.open(opening.id).catch((problem: Problem) => problem);
    if (this.opening !== opening) {
      if (opened instanceof Draft) opened.preflight.cancel();
      return;
    }
    this.opening = null;
    this.draft = opened instanceof Draft ? opened : null;
    this.problem = opened instanceof Draft ? leftOut(opening.ignored) : opened;
  }

  #fail = (problem: Problem) => {
    this.problem = problem;
  };
}

function leftOut(ignored: number): Problem | null {
  if (ignored === 0) return null;
  return {
    code: "bad_option",
    message: `Only the first item was opened, and ${count(ignored, "other")} left out.`,
    remedy: "To run them together, put them in one folder and open that.",
  };
}
