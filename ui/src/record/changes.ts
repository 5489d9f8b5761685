import type { Change, LiveChange } from "../model";

export type FileChange = Pick<Change, "path" | "change"> & Partial<Change>;

/** How the files differ from the start of the run: live at first, then the report's final list. */
export class Changes {
  /** Whether some live changes did not fit. The final list has them all. */
  overflowed = false;
  #live = new Map<string, FileChange>();
  #paths = new Map<number, string>();
  #list: FileChange[] | null = null;

  constructor(private cap = 50_000) {}

  apply({ path, change }: LiveChange, seq: number) {
    if (this.#paths.size < this.cap) this.#paths.set(seq, path);
    this.#list = null;
    if (change === null) this.#live.delete(path);
    else if (this.#live.size < this.cap || this.#live.has(path)) this.#live.set(path, { path, change });
    else this.overflowed = true;
  }

  settle(final: Change[]) {
    this.#live.clear();
    this.#list = final;
    this.overflowed = false;
  }

  /** The path that an event was about, if it is still changed. */
  pathOf(seq: number): string | undefined {
    const path = this.#paths.get(seq);
    return path !== undefined && this.list().some((change) => change.path === path) ? path : undefined;
  }

  list(): FileChange[] {
    return (this.#list ??= [...this.#live.values()]);
  }
}
