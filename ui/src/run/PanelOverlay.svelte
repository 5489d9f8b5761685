<!-- What covers a run's panels: a stored run's loading message, the timeline, the code or the changes. -->
<script lang="ts">
  import CodeView from "../code/CodeView.svelte";
  import EmptyState from "../components/EmptyState.svelte";
  import ChangeReview from "../review/ChangeReview.svelte";
  import { Replay } from "../state/replay.svelte";
  import type { Run } from "../state/run.svelte";
  import Timeline from "./timeline/Timeline.svelte";

  let { run }: { run: Run } = $props();
  // The changes are read when first asked for, and then keep their ticks.
  let wanted = $state(false);
  $effect(() => {
    if (run.layout.front === "changes") wanted = true;
  });
</script>

{#if run instanceof Replay && !run.report}
  <div class="shown">
    <EmptyState busy>Reading the stored run: {Math.floor(run.progress * 100)}%</EmptyState>
  </div>
{:else if run.report && wanted}
  <div class={{ shown: run.layout.front === "changes" }}><ChangeReview {run} report={run.report} /></div>
{/if}
{#if run.layout.front === "timeline"}<div class="shown"><Timeline {run} /></div>{/if}
{#if run.report && run.layout.front === "code"}
  <div class="shown"><CodeView subject={run.request.subject} report={run.report} /></div>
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
