import { untrack } from "svelte";
import type { Run } from "../state/run.svelte";
import { inert } from "../text";
import type { Script } from "./script.svelte";

/** Lends the focus to the terminal while the program runs, and marks the line that it stopped at. Call in an effect. */
export function followRun(script: Script, run: Run) {
  const hasStarted = $derived(run.info !== null);
  const hasEnded = $derived(run.phase === "done");

  $effect(() => {
    const focused = document.activeElement;
    if (hasEnded) {
      // The focus is left wherever the user has put it meanwhile.
      if (!focused || focused.matches("body, h1, .xterm *")) script.view.focus();
    } else if (hasStarted && focused === script.view.contentDOM && !script.isInUse) run.terminal.focus();
  });

  $effect(() => {
    const { name, source } = run.report?.error ?? {};
    if (!name || source?.file !== script.name) return;
    untrack(() => script.markError({ line: source.line, label: `The run stopped here: ${inert(name)}` }));
  });
}
