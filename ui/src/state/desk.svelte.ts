import type { Diagnosis, Problem } from "../model";
import * as shell from "../shell";
import { count } from "../text";
import { Draft } from "./draft.svelte";
import { Run } from "./run.svelte";

/** What the window has open. Start has no draft, Ready has a draft, Running and Done have a run as well. */
export class Desk {
  draft = $state.raw<Draft | null>(null);
  run = $state.raw<Run | null>(null);
  diagnosis = $state.raw<Diagnosis | null>(null);
  /** Why the last thing offered was not opened. */
  problem = $state.raw<Problem | null>(null);
  dragging = $state(false);
  #opening = 0;

  get busy(): boolean {
    return this.run !== null && this.run.phase !== "done";
  }

  attach() {
    shell
      .attach((signal) => {
        if (signal.kind === "drag") this.dragging = signal.over;
        else void this.#open(signal.id, signal.ignored);
      })
      .catch(this.#fail);
    this.diagnose();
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

  start() {
    const draft = this.draft;
    if (!draft?.foresight.shown || this.busy) return;
    draft.refusal = this.problem = null;
    this.run = new Run(draft.project.name, draft.plan, (problem) => {
      draft.refusal = problem;
      this.run = null;
    });
  }

  /** Goes back to Ready instead if the real hosts or the warnings are no longer those that were shown. */
  async again() {
    const run = this.run;
    const holds = await this.draft?.foresight.holds();
    if (this.run !== run) return;
    if (holds) this.start();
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
    if (!this.busy) this.run = this.draft = this.problem = null;
  }

  async #open(id: number, ignored: number) {
    const turn = ++this.#opening;
    const opened = await Draft.open(id).catch((problem: Problem) => problem);
    if (turn !== this.#opening) return;
    if (this.busy) {
      this.problem = {
        code: "bad_option",
        message: "That was not opened, because a run is going on.",
        remedy: "Stop the run or let it end, then drop it again.",
      };
      return;
    }
    // After a failure the earlier project goes too, so that Run can't be pressed on the wrong one.
    this.run = null;
    this.draft = opened instanceof Draft ? opened : null;
    this.problem = opened instanceof Draft ? leftOut(ignored) : opened;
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
