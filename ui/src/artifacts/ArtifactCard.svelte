<!-- A picture or a table that a run wrote, in a frame with its name, its size and Save. -->
<script lang="ts">
  import Download from "@lucide/svelte/icons/download";
  import ZoomIn from "@lucide/svelte/icons/zoom-in";
  import ZoomOut from "@lucide/svelte/icons/zoom-out";
  import EmptyState from "../components/EmptyState.svelte";
  import MessageText from "../components/MessageText.svelte";
  import Path from "../components/Path.svelte";
  import type { Artifact } from "../model";
  import { inert, size } from "../text";
  import { ArtifactView } from "./artifact-view.svelte";
  import PictureCanvas from "./PictureCanvas.svelte";
  import SaveStatus from "./SaveStatus.svelte";
  import TableGrid from "./TableGrid.svelte";

  let { run, artifact }: { run: string; artifact: Artifact } = $props();
  const view = $derived(new ArtifactView(run, artifact));
  const { path, kind } = $derived(artifact);
  const { description } = $derived(view);
  const facts = $derived([`The program's ${kind}`, description?.extent, size(artifact.size)].filter(Boolean));
  let isLarge = $state(false);
</script>

<figure {@attach view.loadInSight} class={{ large: isLarge }}>
  <figcaption>
    <div class="title">
      <div>
        <Path {path} />
        <p class="muted small">{facts.join(" · ")}</p>
      </div>
      {#if view.picture}
        <button
          class="icon-button"
          title="Show it larger"
          aria-label="Show {inert(path)} larger"
          aria-pressed={isLarge}
          onclick={() => (isLarge = !isLarge)}
        >
          {#if isLarge}<ZoomOut size={16} />{:else}<ZoomIn size={16} />{/if}
        </button>
      {/if}
      <button class="button" aria-label="Save {inert(path)}" onclick={() => view.save(false)}>
        <Download size={14} />Save…
      </button>
    </div>
    <SaveStatus {view} />
  </figcaption>
  {#if view.picture}
    <PictureCanvas picture={view.picture} {path} />
  {:else if view.table?.rows.length}
    <TableGrid table={view.table} {path} />
  {:else if view.table}
    <EmptyState>It is empty.</EmptyState>
  {:else if view.problem}
    <EmptyState><span><MessageText text="{view.problem.message} {view.problem.remedy}" /></span></EmptyState>
  {:else}
    <div class="waiting"><EmptyState busy>Reading it…</EmptyState></div>
  {/if}
  {#if description?.notes.length}<p class="notes muted small">{description.notes.join(" ")}</p>{/if}
</figure>

<style>
  figure {
    display: flex;
    flex-direction: column;
    margin: 0;
    overflow: hidden;
    border: 1px solid var(--line-strong);
    border-radius: var(--radius-control);
  }
  .large {
    --most-height: 1600px;
    grid-column: 1 / -1;
  }
  figcaption {
    border-bottom: 1px solid var(--line);
  }
  .title {
    display: flex;
    align-items: center;
    gap: 8px;
    padding: 6px 8px 6px 10px;
  }
  .title div {
    flex: 1;
    min-width: 0;
  }
  .button {
    height: 28px;
    padding: 0 10px;
  }
  .waiting {
    display: grid;
    height: 200px;
  }
  .notes {
    padding: 5px 10px;
    border-top: 1px solid var(--line);
  }
</style>
