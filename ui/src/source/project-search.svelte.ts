import type { Problem, SourceMatches } from "../model";

/** A search of every file. The engine ends an older search when a newer one comes. */
export class ProjectSearch {
  query = $state("");
  result = $state.raw<SourceMatches | Problem | null>(null);
  isBusy = $state(false);
  selected = $state(-1);
  #searches = 0;

  constructor(private search: (query: string) => Promise<SourceMatches>) {}

  async find(query: string) {
    const turn = ++this.#searches;
    [this.query, this.isBusy] = [query, true];
    const result = query ? await this.search(query).catch((problem: Problem) => problem) : null;
    if (turn === this.#searches) [this.result, this.selected, this.isBusy] = [result, -1, false];
  }
}
