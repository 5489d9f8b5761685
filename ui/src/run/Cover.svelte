<!-- What takes the place of a run's panels: the wait for a stored run, or its changes. -->
<script lang="ts">
  import Blank from "../parts/Blank.svelte";
  import Review from "../review/Review.svelte";
  import { Replay } from "../state/replay.svelte";
  import type { Run } from "../state/run.svelte";

  let { run }: { run: Run } = $props();
  // The changes are read when first asked for, and then keep their ticks.
  let wanted = $state(false);
  $effect(() => {
    if (run.bench.reviewing) wanted = true;
  });
</script>

{#if run instanceof Replay && !run.report}
  <div class="shown"><Blank busy>Reading the stored run: {Math.floor(run.progress * 100)}%</Blank></div>
{:else if run.report && wanted}
  <div class={{ shown: run.bench.reviewing }}><Review {run} report={run.report} /></div>
{/if}

<style>
  div {
    position: absolute;
    inset: 0;
    z-index: 20;
    display: flex;
    flex-direction: column;
    gap: var(--gap);
    visibility: hidden;
  }
  .shown {
    visibility: visible;
  }
</style>
