import type { AttemptResult, TimelineLine, LineKey, TimelineList, TimelinePage, PageRequest } from "../model";
import { keyOf } from "../record/attempts";

export type Panel = Exclude<TimelineList, "calls">;

/** Opens a panel with the given settings. */
export type RevealPanel = (panel: Panel, settings: Partial<ListView>) => void;

export const EMPTY_PAGE: TimelinePage = {
  total: 0,
  from: 0,
  lines: [],
  selected: null,
  ranks: { routine: 0, others: 0, blocked: 0, decoy: 0, real: 0, faked: 0, unfocused: 0 },
  shown: { items: 0, hosts: 0, requests: 0 },
};

/** Returns `before` if `now` equals it, so that it is not drawn again and text in it stays selected. */
export const keepIfEqual = <T>(before: T, now: T) =>
  JSON.stringify(before) === JSON.stringify(now) ? before : now;

/** Lists that have nothing to show give up their room. Rows that a search hides count, so that typing moves nothing. */
export const roomFor = (...views: ListView[]) =>
  views.some(({ page }) => page.total + page.ranks.unfocused > 0) ? "share" : "content";

/** One list's filters, selection and scroll position, and the page of it that is loaded. */
export class ListView {
  large = $state(false);
  text = $state("");
  routine = $state(false);
  /** Shows only the attempts, or for real and faked the exchanges, with this result. */
  only = $state<AttemptResult | null>(null);
  /** Whether system calls are counted by name. */
  counted = $state(false);
  unfolded = $state.raw<string[]>([]);
  selected = $state<LineKey | null>(null);
  /** The first line wanted, or null for the last ones. */
  from = $state<number | null>(null);
  lines = $state(40);
  page = $state.raw(EMPTY_PAGE);
  /** The selected line in full. It lags `selected` by one query. */
  selectedLine = $state.raw<TimelineLine | null>(null);
  #selectedInPage = $state<LineKey | null>(null);

  constructor(private list: Panel) {}

  get request(): PageRequest {
    const { text, routine, only, unfolded, selected, from, lines } = this;
    return { list: this.counted ? "calls" : this.list, text, routine, only, unfolded, selected, from, lines };
  }

  /** The selected line's index in the list, or -1. */
  get selectedIndex(): number {
    const { lines, from, selected } = this.page;
    if (this.selected === null) return -1;
    if (this.selected === this.#selectedInPage) return selected?.[0] ?? -1;
    const index = lines.findIndex((line) => keyOf(line) === this.selected);
    return index < 0 ? -1 : from + index;
  }

  take(request: PageRequest, page: TimelinePage) {
    this.page = keepIfEqual(this.page, page);
    this.selectedLine = keepIfEqual(this.selectedLine, page.selected?.[1] ?? null);
    this.#selectedInPage = request.selected;
  }

  fold(host: string) {
    const others = this.unfolded.filter((name) => name !== host);
    this.unfolded = others.length < this.unfolded.length ? others : [...others, host];
  }

  /** Makes the panel small, and clears its text filter: a small panel has no room to show that it is hiding rows. */
  shrink() {
    this.large = false;
    this.selected = null;
    this.text = "";
  }
}
