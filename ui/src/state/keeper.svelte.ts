import type { Exclusion, Keeping, Problem } from "../model";
import * as shell from "../shell";
import { tickedPaths } from "../stored/choice";
import type { ChangeTree } from "../stored/tree";

/** `keeping` is what `wish` would do. `named` are the files that the user included one by one. */
export type Proposal = { keeping: Keeping; wish: shell.Wish; named: Exclusion[]; destination: number | null };
export type Deed = { kind: "saved" | "applied" | "undone"; keeping: Keeping };

/** Takes a run's files out: a preview, then the deed, and perhaps its undoing. */
export class Keeper {
  proposal = $state.raw<Proposal | null>(null);
  deed = $state.raw<Deed | null>(null);
  problem = $state.raw<Problem | null>(null);
  confirmed = $state(false);
  canUndo = $state(false);
  busy = $state(false);

  constructor(
    private run: string,
    private tree: ChangeTree,
  ) {
    void this.#attempt(async () => {});
  }

  get allowed(): boolean {
    if (!this.proposal || this.busy) return false;
    const { kept, conflicts, needs_confirmation } = this.proposal.keeping;
    return kept.length > 0 && conflicts.length === 0 && (this.confirmed || !needs_confirmation);
  }

  proposeApplying = () => this.#attempt(() => this.#preview(null, []));

  proposeSaving = () =>
    this.#attempt(async () => {
      const destination = await shell.chooseDestination();
      if (destination !== null) await this.#preview(destination, []);
    });

  include(exclusion: Exclusion, on: boolean) {
    const { proposal } = this;
    if (!proposal) return;
    const named = [
      ...proposal.named.filter(({ path }) => path !== exclusion.path),
      ...(on ? [exclusion] : []),
    ];
    void this.#attempt(() => this.#preview(proposal.destination, named));
  }

  cancel() {
    this.proposal = this.problem = null;
  }

  keep() {
    if (!this.proposal || !this.allowed) return;
    const { wish, destination } = this.proposal;
    // The preview has shown what is left out.
    const partial = this.proposal.keeping.left_out.length > 0;
    void this.#attempt(async () => {
      const keeping = await shell.keep(this.run, { ...wish, confirmed: this.confirmed, partial });
      this.deed = { kind: destination === null ? "applied" : "saved", keeping };
      this.proposal = null;
    });
  }

  undo = () =>
    this.#attempt(async () => {
      this.deed = { kind: "undone", keeping: await shell.undo(this.run) };
    });

  async #preview(destination: number | null, named: Exclusion[]) {
    const names = named.map(({ path }) => path);
    const wish = {
      named: names,
      ticked: tickedPaths(this.tree),
      destination,
      confirmed: false,
      partial: false,
    };
    this.proposal = { keeping: await shell.previewKeep(this.run, wish), wish, named, destination };
    this.confirmed = false;
    this.deed = null;
  }

  async #attempt(work: () => Promise<void>) {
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
