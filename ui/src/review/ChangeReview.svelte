<!-- A finished run's changes: the tree, the selected change's diff, and the bar for keeping them. -->
<script lang="ts">
  import FileDiff from "@lucide/svelte/icons/file-diff";
  import { onMount } from "svelte";
  import type { Report } from "../model";
  import EmptyState from "../components/EmptyState.svelte";
  import Alert from "../components/Alert.svelte";
  import Split from "../components/Split.svelte";
  import { isSnippet } from "../snippet";
  import { KeepFlow } from "../state/keep-flow.svelte";
  import { ReviewState } from "../state/review.svelte";
  import type { Run } from "../state/run.svelte";
  import ChangeView from "./ChangeView.svelte";
  import KeepBar from "./KeepBar.svelte";
  import KeepPreview from "./KeepPreview.svelte";
  import ChangeTreeView from "./ChangeTreeView.svelte";

  let { run, report }: { run: Run; report: Report } = $props();
  const review = $derived(new ReviewState(report.id));
  const keepFlow = $derived(new KeepFlow(report.id, review));
  onMount(() => void review.load());
</script>

{#if review.problem}
  <Alert problem={review.problem} tone="alert">
    <button class="link" onclick={() => review.load()}>Try again</button>
  </Alert>
{:else if !review.page}
  <EmptyState busy>Reading the changes…</EmptyState>
{:else if review.page.total === 0}
  <EmptyState Icon={FileDiff}>No file was left changed.</EmptyState>
{:else if keepFlow.pending}
  <KeepPreview {keepFlow} pending={keepFlow.pending} />
{:else}
  {#if report.from}
    <p class="muted">
      These changes are compared with the original, so they include the changes of the runs before this one.
    </p>
  {/if}
  {const page = $derived(review.page)}
  <div inert={keepFlow.busy}>
    <Split name="Changed files and diff" size={40}>
      {#snippet first()}<ChangeTreeView {review} {page} />{/snippet}
      {#snippet second()}
        <section class="card" aria-label="Change">
          {#if review.selected}
            {#key review.selected.id}<ChangeView {run} {review} node={review.selected} />{/key}
          {:else}
            <EmptyState Icon={FileDiff}>Choose a file to see what changed in it.</EmptyState>
          {/if}
        </section>
      {/snippet}
    </Split>
  </div>
  <KeepBar
    {keepFlow}
    ticked={review.tickedCount}
    hasOriginal={!isSnippet(report.path)}
    cutOff={report.outcome.kind === "interrupted"}
  />
{/if}

<style>
  div {
    display: grid;
    flex: 1;
    grid-template: minmax(0, 1fr) / minmax(0, 1fr);
    min-height: 0;
  }
  section {
    display: flex;
    flex-direction: column;
    overflow: hidden;
  }
</style>
