import type { LineKey, Place } from "../model";
import { Selection } from "./selection.svelte";
import { View, type Panel } from "./view.svelte";

export const TABS = ["Output", "Activity", "Resources"] as const;

/** The panels of a run, and which of them are in view. Until the run ends, all are. */
export class Bench {
  tab = $state<(typeof TABS)[number]>("Output");
  /** The timeline, or the changes of a finished run, can be in front of the panels. */
  front = $state<"panels" | "timeline" | "changes">("panels");
  readonly selection = new Selection();
  readonly views: Record<Panel, View> = {
    processes: new View("processes"),
    changes: new View("changes"),
    files: new View("files"),
    network: new View("network"),
    syscalls: new View("syscalls"),
    events: new View("events"),
  };
  /** The timeline's own process tree. */
  readonly spine = new View("processes");
  /** The event that a finding's link last led to, and where that was. */
  #cited = $state.raw<{ seq: number; panel: Panel; key: LineKey } | null>(null);

  /** The lists that have to be kept up to date. */
  get shown(): View[] {
    const { events, ...panels } = this.views;
    return this.front === "timeline" ? [this.spine, events] : Object.values(panels);
  }

  /** The selection goes, since it could hide what is to be shown. */
  reveal = (panel: Panel, look: Partial<View>) => {
    this.selection.clear();
    this.open(panel, look);
  };

  open(panel: Panel, look: Partial<View>) {
    this.front = panel === "events" ? "timeline" : "panels";
    if (panel !== "events") this.shrink((this.tab = tabOf(panel)));
    Object.assign(this.views[panel], { large: panel !== "events", counted: false, only: null }, look);
  }

  shrink(tab: typeof this.tab) {
    for (const [panel, view] of Object.entries(this.views)) if (tabOf(panel) === tab) view.shrink();
  }

  /** `finding` stays selected if it is, since its own evidence is in view. */
  show(seq: number, { list, key, routine }: Place, finding: number) {
    const stays = this.selection.finding === finding;
    const panel = list === "calls" ? "syscalls" : list;
    this.reveal(panel, { selected: key, routine });
    if (stays) this.selection.finding = finding;
    this.#cited = { seq, panel, key };
  }

  isShowing(seq: number): boolean {
    return this.#cited?.seq === seq && this.views[this.#cited.panel].selected === this.#cited.key;
  }

  /** Selects a finding, or lets go of it. */
  toggle(finding: number) {
    const wanted = this.selection.finding !== finding;
    this.selection.clear();
    if (!wanted) return;
    this.selection.finding = finding;
    this.shrink((this.tab = "Activity"));
  }

  /** Adds a word to the search, and closes the details so that its effect is in view. */
  narrow(term: string) {
    this.selection.search = `${this.selection.search} ${term}`.trim();
    for (const view of this.shown) view.selected = null;
  }

  showProcess(id: number) {
    if (this.front === "timeline") this.spine.selected = id;
    else this.open("processes", { selected: id });
  }

  /** One step back: first whatever is enlarged or in detail, then the selection. */
  back() {
    const open = this.shown.filter((view) => view.large || view.selected !== null);
    for (const view of open) view.shrink();
    if (open.length === 0) this.selection.clear();
  }

  /** The end of the run must not snatch away a list that is being read. */
  follow() {
    const { files, network, syscalls } = this.views;
    this.tab = files.large || network.large || syscalls.large ? "Activity" : "Output";
  }
}

const tabOf = (panel: string) => (panel === "processes" || panel === "changes" ? "Output" : "Activity");
