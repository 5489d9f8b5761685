<!-- A preview of what keeping would do. Nothing is written until the user confirms it. -->
<script lang="ts">
  import EmptyState from "../components/EmptyState.svelte";
  import StatusBadge from "../components/StatusBadge.svelte";
  import Path from "../components/Path.svelte";
  import VirtualList from "../components/VirtualList.svelte";
  import type { KeepFlow, PendingKeep } from "../state/keep-flow.svelte";
  import { inert, number } from "../text";
  import KeepConfirmation from "./KeepConfirmation.svelte";
  import Exclusions from "./Exclusions.svelte";

  let { keepFlow, pending }: { keepFlow: KeepFlow; pending: PendingKeep } = $props();
  const { shown, from, kept } = $derived(pending.summary);
  const applying = $derived(pending.destination === null);
  let selected = $state(-1);
</script>

<section class="card" aria-label="Preview of keeping">
  <header>
    <div>
      <h2>{applying ? "Apply to the original" : "Save to a folder"}</h2>
      <code class="muted wrap">{inert(shown.target)}</code>
    </div>
    <span class="chip" data-tone="accent">Nothing is written yet</span>
  </header>
  <div class="kept" role="group" aria-label="Kept">
    <h3>To be {applying ? "applied" : "saved"} <span class="muted small">{number(kept)}</span></h3>
    {#if kept > 0}
      <VirtualList
        label="Kept"
        items={shown.kept}
        total={kept}
        offset={from}
        selected={Math.min(selected, kept - 1)}
        tail={false}
        rowMenu={({ path }) => ({ text: path, label: "Copy the path" })}
        onselect={(change) => (selected = from + shown.kept.indexOf(change))}
        onneed={(from) => keepFlow.need(from ?? 0)}
      >
        {#snippet headings()}
          <span class="column-status">Change</span><span class="column-main">Path</span>
        {/snippet}
        {#snippet row({ change, path, type })}
          <StatusBadge name={change} /><Path path={type === "directory" ? `${path}/` : path} />
        {/snippet}
      </VirtualList>
    {:else}
      <EmptyState>Nothing that you ticked can be kept.</EmptyState>
    {/if}
  </div>
  <Exclusions {keepFlow} {pending} />
  <KeepConfirmation {keepFlow} {pending} />
</section>

<style>
  section {
    display: grid;
    flex: 1;
    grid-template: auto minmax(0, 1fr) auto / minmax(0, 2fr) minmax(0, 3fr);
    min-height: 0;
    overflow: hidden;
  }
  header {
    display: flex;
    grid-column: 1 / -1;
    align-items: center;
    justify-content: space-between;
    padding: 12px 16px;
    border-bottom: 1px solid var(--line);
  }
  h2 {
    font-size: var(--large);
  }
  .kept {
    display: flex;
    flex-direction: column;
    padding-left: 4px;
    border-right: 1px solid var(--line);
  }
  h3 {
    padding: 14px 12px 6px;
  }
</style>
