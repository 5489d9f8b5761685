import type { StateEffect } from "@codemirror/state";
import type { DroppedFile, LineEvents, Problem, RunSubject, SourceDocument } from "../model";
import * as shell from "../shell";
import { keepIfEqual } from "../state/list-view.svelte";

const REST_MS = 400;

/** Where the view should go. `find` is text to select on that line. */
export type Jump = { line: number; find?: string; focus?: boolean };

/** The file in the source view, and the reader's place in it. */
export class OpenFile {
  content = $state.raw<SourceDocument | null>(null);
  problem = $state.raw<Problem | null>(null);
  events = $state.raw<LineEvents[]>([]);
  /** Why the lines' events are not shown. */
  eventsProblem = $state.raw<Problem | null>(null);
  /** The chosen line. */
  line = $state<number | null>(null);
  /** A jump that the view has yet to make. */
  jump = $state.raw<Jump | null>(null);
  /** Where the view was scrolled to when it was last shown. */
  scroll: StateEffect<unknown> | undefined;
  #reads = 0;
  /** How many events the run has, and how many it had when the lines' events were last read. */
  #eventsWanted = 0;
  #eventsRead = -1;
  #isReadingEvents = false;

  constructor(
    readonly path: string,
    readonly dropped?: DroppedFile,
  ) {}

  goTo(jump: Jump) {
    this.line = jump.line;
    this.jump = jump;
  }

  async read(subject: RunSubject) {
    const turn = ++this.#reads;
    const result = await shell
      .readSource(subject, this.dropped ? { dropped: this.dropped.sha256 ?? "" } : { path: this.path })
      .catch((problem: Problem) => problem);
    if (turn !== this.#reads) return;
    [this.content, this.problem] = "remedy" in result ? [null, result] : [result, null];
  }

  /** Reads the lines' events if the run has a new `total`, with one request at a time and a rest between. */
  async followEvents(run: string, total: number) {
    this.#eventsWanted = total;
    if (this.dropped || this.#isReadingEvents) return;
    this.#isReadingEvents = true;
    while (this.#eventsRead !== this.#eventsWanted) {
      this.#eventsRead = this.#eventsWanted;
      await this.#readEvents(run);
      await new Promise((resolve) => setTimeout(resolve, REST_MS));
    }
    this.#isReadingEvents = false;
  }

  async #readEvents(run: string) {
    try {
      const events = await shell.lineEvents(run, this.path);
      this.events = keepIfEqual(this.events, events);
      this.eventsProblem = null;
    } catch (problem) {
      this.eventsProblem = problem as Problem;
    }
  }
}
