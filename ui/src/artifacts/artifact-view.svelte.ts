/** What is known of one picture or table on the page, and the saving of it. */
import type { Artifact, Problem, TableExcerpt } from "../model";
import { readTable, saveArtifact } from "../shell";
import { describePicture, describeTable } from "./describe";
import { loadPicture, type Picture } from "./picture";

export class ArtifactView {
  picture = $state.raw<Picture | null>(null);
  table = $state.raw<TableExcerpt | null>(null);
  /** Why it can't be shown. */
  problem = $state.raw<Problem | null>(null);
  isConfirming = $state(false);
  savedTo = $state<string | null>(null);
  saveProblem = $state.raw<Problem | null>(null);
  #isSaving = false;

  constructor(
    readonly run: string,
    readonly artifact: Artifact,
  ) {}

  get description() {
    if (this.picture) return describePicture(this.artifact.path, this.picture);
    return this.table && describeTable(this.table);
  }

  /** An attachment that loads the contents once its element is in sight. */
  loadInSight = (element: HTMLElement) => {
    const gone = new AbortController();
    const observer = new IntersectionObserver((entries) => {
      if (!entries.some((entry) => entry.isIntersecting)) return;
      observer.disconnect();
      void this.#load(gone.signal);
    });
    observer.observe(element);
    return () => {
      observer.disconnect();
      gone.abort();
    };
  };

  async #load(signal: AbortSignal) {
    const { kind, path } = this.artifact;
    try {
      if (kind === "picture") this.picture = await loadPicture(this.run, path, signal);
      else this.table = await readTable(this.run, path);
    } catch (problem) {
      this.problem = problem as Problem;
    }
  }

  async save(confirmed: boolean) {
    if (this.#isSaving) return;
    this.savedTo = this.saveProblem = null;
    this.isConfirming = this.artifact.needs_confirmation && !confirmed;
    if (this.isConfirming) return;
    this.#isSaving = true;
    try {
      this.savedTo = await saveArtifact(this.run, this.artifact.path, confirmed);
    } catch (problem) {
      this.saveProblem = problem as Problem;
    }
    this.#isSaving = false;
  }
}
