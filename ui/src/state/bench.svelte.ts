import type { Panel, Place } from "../record/places";
import { View } from "./view.svelte";

export const TABS = ["Output", "Activity", "Resources"] as const;

/** The panels of a run, and which of them are in view. Until the run ends, all are. */
export class Bench {
  tab = $state<(typeof TABS)[number]>("Output");
  /** Whether the changes of a finished run are in front of the panels. */
  reviewing = $state(false);
  readonly views: Record<Panel, View> = {
    processes: new View(),
    changes: new View(),
    files: new View(),
    network: new View(),
    syscalls: new View(),
  };

  reveal = (panel: Panel, look: Partial<View>) => {
    this.reviewing = false;
    this.tab = tabOf(panel);
    this.shrink(this.tab);
    Object.assign(this.views[panel], { large: true, counted: false, notableOnly: false, only: null }, look);
  };

  shrink(tab: typeof this.tab) {
    for (const [panel, view] of Object.entries(this.views)) if (tabOf(panel as Panel) === tab) view.shrink();
  }

  show({ panel, key, routine }: Place) {
    this.reveal(panel, { selected: key, routine });
  }

  /** The end of the run must not snatch away a list that is being read. */
  follow() {
    const { files, network, syscalls } = this.views;
    this.tab = files.large || network.large || syscalls.large ? "Activity" : "Output";
  }
}

const tabOf = (panel: Panel) => (panel === "processes" || panel === "changes" ? "Output" : "Activity");
