import { tick } from "svelte";
import type { RunLayout } from "../state/run-layout.svelte";
import type { SourceBrowser } from "./browser.svelte";
import type { OpenFile } from "./open-file.svelte";

type Place = { front: RunLayout["front"]; file: OpenFile | null; line: number | null; focus: Element | null };

/** The places in a run from which the user has followed links into the source. */
export class SourceHistory {
  #places = $state.raw<Place[]>([]);

  constructor(
    private layout: RunLayout,
    private source: SourceBrowser,
  ) {}

  /** The view that the first link was in. Undefined when there is nowhere to go back to. */
  get origin(): Place["front"] | undefined {
    return this.#places[0]?.front;
  }

  /** Call before following a link. */
  remember() {
    const { file } = this.source;
    const place = { front: this.layout.front, file, line: file?.line ?? null, focus: document.activeElement };
    this.#places = [...this.#places, place];
  }

  /** Says whether there was a place to go back to. */
  back(): boolean {
    const place = this.#places.at(-1);
    if (!place) return false;
    const { front, file, line, focus } = place;
    this.#places = this.#places.slice(0, -1);
    this.layout.front = front;
    if (front === "source" && file) {
      this.source.replace(file);
      if (line !== null) file.goTo({ line, focus: true });
    }
    void tick().then(() => focus instanceof HTMLElement && focus.focus());
    return true;
  }

  clear() {
    this.#places = [];
  }
}
