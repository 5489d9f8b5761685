<!-- Ctrl-plus, Ctrl-minus and Ctrl-0. They are taken before the terminal or an editor can see them. -->
<script lang="ts">
  import type { Problem } from "../model";
  import { settings } from "../state/settings.svelte";

  const STEPS: Record<string, -1 | 0 | 1> = { "+": 1, "=": 1, "-": -1, "0": 0 };
  let { onfail }: { onfail: (problem: Problem) => void } = $props();

  function onkeydowncapture(event: KeyboardEvent) {
    const step = STEPS[event.key];
    if (!event.ctrlKey || event.altKey || step === undefined) return;
    event.preventDefault();
    event.stopPropagation();
    settings.stepTextSize(step).catch(onfail);
  }
</script>

<svelte:window {onkeydowncapture} />
