<!-- A finished run's changes: the tree, one change closely, and keeping them. -->
<script lang="ts">
  import FileDiff from "@lucide/svelte/icons/file-diff";
  import { onMount } from "svelte";
  import type { Report } from "../model";
  import Blank from "../parts/Blank.svelte";
  import Note from "../parts/Note.svelte";
  import { Keeper } from "../state/keeper.svelte";
  import { Review } from "../state/review.svelte";
  import type { Run } from "../state/run.svelte";
  import ChangeView from "./ChangeView.svelte";
  import KeepBar from "./KeepBar.svelte";
  import KeepPreview from "./KeepPreview.svelte";
  import Tree from "./Tree.svelte";

  let { run, report }: { run: Run; report: Report } = $props();
  const review = $derived(new Review(report.id));
  const keeper = $derived(review.tree && new Keeper(report.id, review.tree));
  onMount(() => void review.load());
</script>

{#if review.problem}
  <Note problem={review.problem} tone="alert">
    <button class="link" onclick={() => review.load()}>Try again</button>
  </Note>
{:else if !keeper}
  <Blank busy>Reading the changes…</Blank>
{:else if review.rows.length === 0}
  <Blank Icon={FileDiff}>No file was left changed.</Blank>
{:else if keeper.proposal}
  <KeepPreview {keeper} proposal={keeper.proposal} />
{:else}
  {#if report.from}
    <p class="muted">
      These are against the original, so they include the changes of the runs before this one.
    </p>
  {/if}
  <div inert={keeper.busy}>
    <Tree {review} />
    <section class="card" aria-label="Change">
      {#if review.selected}
        {#key review.selected}<ChangeView {run} {review} node={review.selected} />{/key}
      {:else}
        <Blank Icon={FileDiff}>Choose a file to see what changed in it.</Blank>
      {/if}
    </section>
  </div>
  <KeepBar {keeper} ticked={review.ticked} cutOff={report.outcome.kind === "interrupted"} />
{/if}

<style>
  div {
    display: grid;
    flex: 1;
    grid-template: minmax(0, 1fr) / minmax(0, 2fr) minmax(0, 3fr);
    gap: var(--gap);
    min-height: 0;
  }
  section {
    display: flex;
    flex-direction: column;
    overflow: hidden;
  }
</style>
