import { DEFAULT_WATCH_MS, type PlanStep } from "../model";

/** `proposed` is the line that `label` describes. */
export type EditableStep = PlanStep & { key: number; proposed: string | null };

/** A vetting's steps, as proposed and then edited. */
export class Plan {
  rows = $state<EditableStep[]>([]);
  #proposal = $state.raw<PlanStep[]>([]);
  #keys = 0;

  /** The steps to run. One whose line was edited gets the line as its label. */
  get steps(): PlanStep[] {
    return this.rows.map((row) => {
      const { label, kind, line, profile, bound_ms, pretend_root, installer } = row;
      return {
        label: line === row.proposed ? label : line,
        ...{ kind, line, profile, bound_ms, pretend_root, installer },
      };
    });
  }

  get edited(): boolean {
    const summary = (steps: PlanStep[]) =>
      JSON.stringify(steps.map((step) => [step.line, step.profile, step.bound_ms, step.pretend_root]));
    return summary(this.rows) !== summary(this.#proposal);
  }

  get runnable(): boolean {
    return this.rows.length > 0 && this.rows.every(({ line }) => line.trim() !== "");
  }

  /** Takes the engine's proposed steps, unless the user has edited the plan. */
  propose(steps: PlanStep[]) {
    const { edited } = this;
    this.#proposal = steps;
    if (!edited) this.reset();
  }

  /** Keeps the steps through the next proposal, as if the user had written them. */
  hold() {
    this.#proposal = [];
  }

  reset() {
    this.adopt(this.#proposal);
  }

  adopt(steps: PlanStep[]) {
    this.rows = steps.map((step) => ({ ...step, key: this.#keys++, proposed: step.line }));
  }

  add(profile: string) {
    const step = { label: "", kind: "start", line: "", profile, bound_ms: DEFAULT_WATCH_MS } as const;
    this.rows.push({ ...step, pretend_root: false, installer: false, key: this.#keys++, proposed: null });
  }

  edit(index: number, change: Partial<PlanStep>) {
    Object.assign(this.rows[index] ?? {}, change);
  }

  remove(index: number) {
    this.rows.splice(index, 1);
  }

  move(index: number, by: -1 | 1) {
    this.rows.splice(index + by, 0, ...this.rows.splice(index, 1));
  }
}
