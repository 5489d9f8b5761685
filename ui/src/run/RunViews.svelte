<!-- The view of a run that is in front. The panels and the changes stay behind it, and keep their state. -->
<script lang="ts">
  import CodeView from "../code/CodeView.svelte";
  import EmptyState from "../components/EmptyState.svelte";
  import ChangeReview from "../review/ChangeReview.svelte";
  import EditCopyButton from "../script/EditCopyButton.svelte";
  import SourceView from "../source/SourceView.svelte";
  import type { AppState } from "../state/app.svelte";
  import { Replay } from "../state/replay.svelte";
  import type { Run } from "../state/run.svelte";
  import RunPanels from "./RunPanels.svelte";
  import Timeline from "./timeline/Timeline.svelte";

  let { app, run }: { app: AppState; run: Run } = $props();
  const { front } = $derived(run.layout);
  // The changes are read when first asked for.
  let wanted = $state(false);
  $effect(() => {
    if (front === "changes") wanted = true;
  });
</script>

<div class={{ behind: front !== "panels" || run.phase === "reading" }}><RunPanels {app} {run} /></div>
{#if run.report && wanted}
  <div class={{ behind: front !== "changes" }}><ChangeReview {run} report={run.report} /></div>
{/if}
{#if run instanceof Replay && !run.report}
  <div><EmptyState busy>Reading the stored run: {Math.floor(run.progress * 100)}%</EmptyState></div>
{:else if front === "timeline"}
  <div><Timeline {run} /></div>
{:else if front === "source"}
  <div><SourceView {run}>{#snippet actions()}<EditCopyButton {app} />{/snippet}</SourceView></div>
{/if}
{#if run.report && (front === "code" || run.sourceHistory.origin === "code")}
  <div class={{ behind: front !== "code" }}>
    <CodeView subject={run.request.subject} report={run.report} />
  </div>
{/if}

<style>
  div {
    display: flex;
    grid-area: 1 / 1;
    flex-direction: column;
    gap: var(--gap);
  }
  /* WebKit draws the scroll bars of what is only hidden. */
  .behind {
    visibility: hidden;
    opacity: 0;
  }
</style>
