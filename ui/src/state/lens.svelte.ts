import { tick } from "svelte";
import type { Focus, Problem, Sight } from "../model";
import * as shell from "../shell";
import { unlessSame, type View } from "./view.svelte";

/** After an answer, new events wait this long, or as long as it took, so that the page has time for clicks. */
const REST_MS = 25;

/** Keeps the lists that are on screen up to date, with one question to the engine at a time. */
export class Lens {
  /** How many events the engine has read. */
  events = $state(0);
  spanMs = $state(5000);
  bins = $state.raw<Sight["bins"]>([]);
  period = $state.raw<Sight["period"]>(null);
  problem = $state.raw<Problem | null>(null);
  /** Whether the run is on screen. One that isn't asks for nothing as it grows. */
  shown = false;
  #asking: Promise<void> = Promise.resolve();
  #next: Promise<void> | null = null;
  #timer: ReturnType<typeof setTimeout> | undefined;
  #restUntil = 0;
  #closed = false;

  constructor(private subject: () => { run: string | undefined; focus: Focus; views: View[] }) {}

  /** The run has new events. */
  grew() {
    if (!this.shown || this.#timer !== undefined) return;
    const ask = () => {
      const rest = this.#restUntil - performance.now();
      this.#timer = rest > 0 ? setTimeout(ask, Math.min(rest, REST_MS)) : undefined;
      if (rest <= 0) void this.refresh();
    };
    ask();
  }

  /** Resolves once the lists show all that had happened, and all that was chosen, by the time of the call. */
  refresh(): Promise<void> {
    return (this.#next ??= this.#asking.then(() => {
      this.#next = null;
      return (this.#asking = this.#ask());
    }));
  }

  /** Resolves once nothing more will be asked. */
  close(): Promise<void> {
    this.#closed = true;
    return this.#asking;
  }

  async #ask() {
    const { run, focus, views } = this.subject();
    const requests = views.map(({ request }) => request);
    let began = performance.now();
    this.#restUntil = Infinity;
    try {
      while (run !== undefined && !this.#closed) {
        began = performance.now();
        const sight = await shell.look(run, focus, requests);
        this.events = sight.events;
        if (sight.behind) continue;
        this.spanMs = sight.span_ms;
        this.bins = unlessSame(this.bins, sight.bins);
        this.period = unlessSame(this.period, sight.period);
        this.problem = null;
        for (const [index, request] of requests.entries()) {
          const page = sight.pages[index];
          if (page) views[index]?.take(request, page);
        }
        await tick();
        return;
      }
    } catch (problem) {
      this.problem = problem as Problem;
    } finally {
      const now = performance.now();
      this.#restUntil = now + Math.max(REST_MS, now - began);
    }
  }
}
