import type { Exclusion, KeepPage, KeepSelection, Problem } from "../model";
import * as shell from "../shell";
import type { ReviewState } from "./review.svelte";

/** How many of each kind of exclusion a preview starts with. */
const FIRST_EXCLUSIONS = 20;
export const MORE_EXCLUSIONS = 100;

/** A previewed keep. `summary` is what `request` would do. `named` are the files that the user included one by one. */
export type PendingKeep = {
  summary: KeepPage;
  request: KeepSelection;
  named: Exclusion[];
  destination: number | null;
};
export type CompletedKeep = { kind: "saved" | "applied" | "undone"; summary: KeepPage };

/** Keeping a run's files: the preview, then saving or applying them, and perhaps an undo. */
export class KeepFlow {
  pending = $state.raw<PendingKeep | null>(null);
  completed = $state.raw<CompletedKeep | null>(null);
  problem = $state.raw<Problem | null>(null);
  confirmed = $state(false);
  canUndo = $state(false);
  busy = $state(false);
  #wanted = { from: 0, exclusions: FIRST_EXCLUSIONS };
  #requests = 0;

  constructor(
    private run: string,
    private review: ReviewState,
  ) {
    void this.#perform(async () => {});
  }

  get allowed(): boolean {
    if (!this.pending || this.busy) return false;
    const { kept, conflicts, shown } = this.pending.summary;
    return kept > 0 && conflicts === 0 && (this.confirmed || !shown.needs_confirmation);
  }

  previewApply = () => this.#perform(() => this.#preview(null, []));

  previewSave = () =>
    this.#perform(async () => {
      const destination = await shell.chooseDestination();
      if (destination !== null) await this.#preview(destination, []);
    });

  include(exclusion: Exclusion, on: boolean) {
    const { pending } = this;
    if (!pending) return;
    const named = [
      ...pending.named.filter(({ path }) => path !== exclusion.path),
      ...(on ? [exclusion] : []),
    ];
    void this.#perform(() => this.#preview(pending.destination, named));
  }

  /** Loads the kept changes that begin at `from`. */
  need(from: number) {
    if (from === this.#wanted.from) return;
    this.#wanted.from = from;
    void this.#loadPage();
  }

  showMoreExclusions() {
    this.#wanted.exclusions += MORE_EXCLUSIONS;
    void this.#loadPage();
  }

  cancel() {
    this.#requests++;
    this.pending = this.problem = null;
  }

  keep() {
    if (!this.pending || !this.allowed) return;
    const { request, destination } = this.pending;
    // The preview has shown what is left out.
    const partial = this.pending.summary.left_out > 0;
    void this.#perform(async () => {
      const summary = await shell.keep(this.run, { ...request, confirmed: this.confirmed, partial });
      this.completed = { kind: destination === null ? "applied" : "saved", summary };
      this.pending = null;
    });
  }

  undo = () =>
    this.#perform(async () => {
      this.completed = { kind: "undone", summary: await shell.undo(this.run) };
    });

  async #preview(destination: number | null, named: Exclusion[]) {
    const names = named.map(({ path }) => path);
    const request = {
      named: names,
      ticked: this.review.ticked,
      destination,
      confirmed: false,
      partial: false,
    };
    const summary = await shell.previewKeep(this.run, request);
    // A preview that replaces another stays scrolled and unfolded as that one was.
    if (this.pending) void this.#loadPage();
    else this.#wanted = { from: 0, exclusions: FIRST_EXCLUSIONS };
    this.pending = { summary, request, named, destination };
    this.confirmed = false;
    this.completed = null;
  }

  async #loadPage() {
    const request = ++this.#requests;
    try {
      const summary = await shell.pageKeepPreview(this.run, this.#wanted.from, this.#wanted.exclusions);
      if (request === this.#requests && this.pending) this.pending = { ...this.pending, summary };
    } catch (problem) {
      this.problem = problem as Problem;
    }
  }

  async #perform(work: () => Promise<void>) {
    if (this.busy) return;
    this.busy = true;
    this.problem = null;
    try {
      await work();
      this.canUndo = await shell.canUndo(this.run);
    } catch (problem) {
      this.problem = problem as Problem;
    }
    this.busy = false;
  }
}
