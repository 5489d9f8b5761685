<!-- What takes the place of a run's panels: the wait for a stored run, its timeline, or its changes. -->
<script lang="ts">
  import Blank from "../parts/Blank.svelte";
  import Review from "../review/Review.svelte";
  import { Replay } from "../state/replay.svelte";
  import type { Run } from "../state/run.svelte";
  import Timeline from "./timeline/Timeline.svelte";

  let { run }: { run: Run } = $props();
  // The changes are read when first asked for, and then keep their ticks.
  let wanted = $state(false);
  $effect(() => {
    if (run.bench.front === "changes") wanted = true;
  });
</script>

{#if run instanceof Replay && !run.report}
  <div class="shown"><Blank busy>Reading the stored run: {Math.floor(run.progress * 100)}%</Blank></div>
{:else if run.report && wanted}
  <div class={{ shown: run.bench.front === "changes" }}><Review {run} report={run.report} /></div>
{/if}
{#if run.bench.front === "timeline"}<div class="shown"><Timeline {run} /></div>{/if}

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
