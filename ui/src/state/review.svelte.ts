import type { ChangePage, ChangeRow, Problem, TickedLeaves } from "../model";
import * as shell from "../shell";
import { countTicks, isTicked, toggleTicks, type Ticks } from "../stored/ticks";

/** A finished run's changes, as they are being looked through and ticked. Only the rows near the screen are loaded. */
export class ReviewState {
  page = $state.raw<ChangePage | null>(null);
  problem = $state.raw<Problem | null>(null);
  selected = $state.raw<ChangeRow | null>(null);
  #ticks = $state.raw<Ticks>([]);
  /** The folders that are not folded as they started. */
  #toggled: number[] = [];
  #wanted = { from: 0, rows: 100 };
  #requests = 0;

  constructor(readonly run: string) {}

  async load() {
    const request = ++this.#requests;
    try {
      const page = await shell.changes(this.run, this.#toggled, this.#wanted.from, this.#wanted.rows);
      if (request !== this.#requests) return;
      // In another tree the same numbers would stand for other files.
      if (page.tree !== this.page?.tree) [this.#ticks, this.selected] = [[], page.first_file];
      [this.page, this.problem] = [page, null];
    } catch (problem) {
      this.problem = problem as Problem;
    }
  }

  need(from: number, rows: number) {
    if (from === this.#wanted.from && rows <= this.#wanted.rows) return;
    this.#wanted = { from, rows };
    void this.load();
  }

  fold({ id, has_children }: ChangeRow) {
    if (!has_children) return;
    const others = this.#toggled.filter((other) => other !== id);
    this.#toggled = others.length < this.#toggled.length ? others : [...others, id];
    void this.load();
  }

  /** The selected row's position, or -1. */
  get selectedIndex(): number {
    const { selected } = this;
    return (this.page?.rows.find(({ id }) => id === selected?.id) ?? selected)?.index ?? -1;
  }

  get ticked(): TickedLeaves {
    return { tree: this.page?.tree ?? 0, ranges: this.#ticks };
  }

  get tickedCount(): number {
    return countTicks(this.#ticks);
  }

  checked(row: ChangeRow): boolean | "mixed" {
    return isTicked(this.#ticks, row);
  }

  tick(row: ChangeRow) {
    this.#ticks = toggleTicks(this.#ticks, row);
  }
}
