import { on } from "svelte/events";
import type { History, Problem, Retention } from "../model";
import * as shell from "../shell";

/** Other windows and the command line use the store too, and nothing announces it. */
const LOOK_EVERY_MS = 3000;

/** The stored runs, and how they are being looked through. */
export class Library {
  history = $state.raw<History | null>(null);
  /** When the list was last read. */
  now = $state(0);
  unreadable = $state.raw<Problem | null>(null);
  /** Why the last pin, deletion or limit came to nothing. */
  refusal = $state.raw<Problem | null>(null);
  /** What came of the last change of the limits. */
  notices = $state.raw<Problem[]>([]);
  search = $state("");
  selected = $state<string | null>(null);
  /** The run for which another is being picked, to compare it with. */
  comparing = $state<string | null>(null);
  /** The two being compared. */
  pair = $state.raw<[string, string] | null>(null);
  #asked = 0;
  #pending = 0;

  /** `companion` lists the same store beside this list, and must never show a run that this one has lost. */
  constructor(private companion: Library | null = null) {}

  /** Keeps the list current while the window can be seen, until the returned function is called. */
  watch(): () => void {
    let timer: number | undefined;
    const follow = () => {
      clearInterval(timer);
      if (!document.hidden)
        timer = window.setInterval(() => this.#pending > 0 || this.refresh(), LOOK_EVERY_MS);
      void this.refresh();
    };
    const off = on(document, "visibilitychange", follow);
    follow();
    return () => {
      off();
      clearInterval(timer);
    };
  }

  async refresh() {
    const asked = ++this.#asked;
    this.#pending++;
    const answer = await shell.history(this.search).catch((problem: Problem) => problem);
    // The size is the whole store's, whatever is searched for.
    if ("runs" in answer && answer.disk_bytes !== this.companion?.history?.disk_bytes)
      await this.companion?.refresh();
    this.#pending--;
    if (asked !== this.#asked) return;
    this.now = Date.now();
    this.unreadable = "runs" in answer ? null : answer;
    if ("runs" in answer) this.history = answer;
  }

  find(search: string) {
    this.search = search;
    this.selected = null;
    void this.refresh();
  }

  /** The earlier run goes first. */
  compareWith(id: string) {
    const { comparing } = this;
    if (comparing === null || comparing === id) return;
    const [mine, theirs] = [comparing, id].map((id) => this.history?.runs.find((run) => run.id === id));
    const isLater = (mine?.started_at_ms ?? Infinity) > (theirs?.started_at_ms ?? 0);
    this.pair = isLater ? [id, comparing] : [comparing, id];
    this.comparing = null;
  }

  pin = (id: string, pinned: boolean) => this.#change(shell.pin(id, pinned));
  remove = (id: string) => this.#change(shell.remove(id).then(() => (this.selected = null)));
  limit = (retention: Retention) =>
    this.#change(shell.setRetention(retention).then((notices) => (this.notices = notices)));

  async #change(change: Promise<unknown>) {
    this.refusal = await change.then(
      () => null,
      (problem: Problem) => problem,
    );
    await this.refresh();
  }
}
