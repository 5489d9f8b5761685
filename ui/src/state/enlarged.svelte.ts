import { createContext } from "svelte";

/** The id of the one pane that fills its screen's stage, if any does. */
export const enlarged = $state<{ pane: string | null }>({ pane: null });

/** The id of the pane that a component is in. */
export const [getPaneId, setPaneId] = createContext<string>();
