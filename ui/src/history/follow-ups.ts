import type { Outcome } from "../model";
import { proposeProfile } from "../profiles/navigation";
import type { AppState } from "../state/app.svelte";
import type { MenuItem } from "../state/menu.svelte";

/** The actions that follow up a finished run. */
export function followUps(app: AppState, id: string, outcome: Outcome | null): MenuItem[] {
  const disabled = outcome?.kind === "interrupted";
  return [
    {
      label: "Continue from here",
      hint: disabled
        ? "It was interrupted, so its files may be half written"
        : "Start a new run on the files it left",
      disabled,
      run: () => app.continueFrom(id),
    },
    { label: "Compare…", hint: "See what another run did differently", run: () => app.compare(id) },
    { label: "Make a profile…", hint: "Grant only what this run needed", run: () => proposeProfile(app, id) },
  ];
}
