import type { Allowance, Diagnosis, Example, Problem } from "../model";
import * as shell from "../shell";
import { count } from "../text";
import { Draft } from "./draft.svelte";
import { loadGlossary } from "./glossary.svelte";
import { Run } from "./run.svelte";

/** What the window has open. Start has no draft, Ready has a draft, Running and Done have a run as well. */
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

  get busy(): boolean {
    return this.run !== null && this.run.phase !== "done";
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

  /** Back to Start. */
  close() {
    if (this.busy) return;
    this.draft?.preflight.cancel();
    this.run = this.draft = this.problem = this.opening = null;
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
    this.close();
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
