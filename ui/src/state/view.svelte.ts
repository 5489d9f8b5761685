import type { AttemptResult } from "../model";
import type { Panel } from "../record/places";

/** Opens a panel, looked at in the given way. */
export type Reveal = (panel: Panel, look: Partial<View>) => void;

/** How one panel is being looked at. */
export class View {
  large = $state(false);
  text = $state("");
  routine = $state(false);
  notableOnly = $state(false);
  /** Shows only the attempts, or in Network the exchanges, with this result. */
  only = $state<AttemptResult | null>(null);
  /** Whether to show counts by name, where a panel has them. */
  counted = $state(true);
  selected = $state<string | number | null>(null);

  select(key: string | number) {
    this.selected = key;
    this.large = true;
  }

  /** The text filter goes too: a small panel has no room to show that it is hiding rows. */
  shrink() {
    this.large = false;
    this.selected = null;
    this.text = "";
  }
}
