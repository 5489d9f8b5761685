import type { LineKey, LineLocation } from "../model";
import { enlarged } from "./enlarged.svelte";
import { Selection } from "./selection.svelte";
import { ListView, type Panel } from "./list-view.svelte";

export const TABS = ["Output", "Activity", "Resources"] as const;

/** A run's panels, and which of them are visible. Until the run ends, all are. */
export class RunLayout {
  tab = $state<(typeof TABS)[number]>("Output");
  /** What is in front: the panels, the timeline, or a finished run's code or changes. */
  front = $state<"panels" | "timeline" | "source" | "code" | "changes">("panels");
  readonly selection = new Selection();
  readonly views: Record<Panel, ListView> = {
    processes: new ListView("processes"),
    changes: new ListView("changes"),
    files: new ListView("files"),
    network: new ListView("network"),
    syscalls: new ListView("syscalls"),
    events: new ListView("events"),
  };
  /** The timeline's own process tree. */
  readonly processTree = new ListView("processes");
  /** The event that an evidence link last opened, and the line that shows it. */
  #lastEvidence = $state.raw<{ seq: number; panel: Panel; key: LineKey } | null>(null);

  /** The lists on screen, which have to be kept up to date. */
  get visibleViews(): ListView[] {
    const { events, ...panels } = this.views;
    return this.front === "timeline" ? [this.processTree, events] : Object.values(panels);
  }

  /** Opens a panel and clears the selection, which could hide what is to be shown. */
  reveal = (panel: Panel, settings: Partial<ListView>) => {
    this.selection.clear();
    this.open(panel, settings);
  };

  open(panel: Panel, settings: Partial<ListView>) {
    this.front = panel === "events" ? "timeline" : "panels";
    if (panel !== "events") this.shrink((this.tab = tabOf(panel)));
    Object.assign(this.views[panel], { large: panel !== "events", counted: false, only: null }, settings);
  }

  shrink(tab: typeof this.tab) {
    enlarged.pane = null;
    for (const [panel, view] of Object.entries(this.views)) if (tabOf(panel) === tab) view.shrink();
  }

  /** Opens the line of event `seq`. `finding` stays selected if it is, since its own evidence is in view. */
  show(seq: number, { list, key, routine }: LineLocation, finding: number) {
    const stays = this.selection.finding === finding;
    const panel = list === "calls" ? "syscalls" : list;
    this.reveal(panel, { selected: key, routine });
    if (stays) this.selection.finding = finding;
    this.#lastEvidence = { seq, panel, key };
  }

  isShowing(seq: number): boolean {
    return (
      this.#lastEvidence?.seq === seq &&
      this.views[this.#lastEvidence.panel].selected === this.#lastEvidence.key
    );
  }

  /** Selects or deselects a finding. */
  toggleFinding(finding: number) {
    const wanted = this.selection.finding !== finding;
    this.selection.clear();
    if (!wanted) return;
    this.selection.finding = finding;
    this.shrink((this.tab = "Activity"));
  }

  /** Adds a word to the search, and closes the details so that its effect is in view. */
  addSearchTerm(term: string) {
    this.selection.search = `${this.selection.search} ${term}`.trim();
    for (const view of this.visibleViews) view.selected = null;
  }

  showProcess(id: number) {
    if (this.front === "timeline") this.processTree.selected = id;
    else this.open("processes", { selected: id });
  }

  /** Handles Escape: closes enlarged panels and details or, if none is open, clears the selection. */
  back() {
    const open = this.visibleViews.filter((view) => view.large || view.selected !== null);
    for (const view of open) view.shrink();
    if (open.length === 0) this.selection.clear();
  }

  /** Picks the tab to show when the run ends, so that a list that is being read stays on screen. */
  keepEnlargedListVisible() {
    const { files, network, syscalls } = this.views;
    this.tab = files.large || network.large || syscalls.large ? "Activity" : "Output";
  }
}

const tabOf = (panel: string) => (panel === "processes" || panel === "changes" ? "Output" : "Activity");
