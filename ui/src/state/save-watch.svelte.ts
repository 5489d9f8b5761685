import type { Problem } from "../model";
import * as shell from "../shell";

/** Hears of writes to an opened script or folder. The shell ends the watch when the path is closed. */
export class SaveWatch {
  /** The file that another program last saved, until the user has answered the offer. */
  saved = $state<string | null>(null);
  /** Whether any file was written since the draft last read them. */
  hasChanges = $state(false);
  /** Whether the script was saved after the editor's copy of it was made. */
  isNewerThanCopy = $state(false);
  /** Why saves can't be noticed. */
  problem = $state.raw<Problem | null>(null);
  #includesFolder: boolean | null = null;

  constructor(private id: number) {}

  /** Notes that the editor has just taken the script's text. */
  markAsCopied() {
    this.isNewerThanCopy = false;
    this.hasChanges = true;
  }

  dismiss() {
    this.saved = null;
    this.isNewerThanCopy = false;
  }

  watch(includeFolder: boolean) {
    if (includeFolder === this.#includesFolder) return;
    this.#includesFolder = includeFolder;
    const onWrite = (name: string | null) => {
      this.saved = name ?? this.saved;
      this.isNewerThanCopy ||= name !== null;
      this.hasChanges = true;
    };
    shell.watchSaves(this.id, includeFolder, onWrite).then(
      () => (this.problem = null),
      (problem: Problem) => (this.problem = problem),
    );
  }
}
