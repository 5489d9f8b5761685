<script lang="ts">
  import Search from "@lucide/svelte/icons/search";
  import type { RunSummary } from "../model";
  import Blank from "../parts/Blank.svelte";
  import VirtualList from "../parts/VirtualList.svelte";
  import type { Library } from "../state/library.svelte";
  import { lineage } from "../stored/lineage";
  import { count } from "../text";
  import RunLine from "./RunLine.svelte";

  let { library, chosen }: { library: Library; chosen: RunSummary | undefined } = $props();
  const items = $derived(lineage(library.history?.runs ?? []));
  const selected = $derived(items.findIndex(({ run }) => run.id === chosen?.id));
</script>

<section class="card" aria-label="Runs">
  <label class="muted">
    <Search size={16} />
    <input
      aria-label="Search"
      placeholder="Search by name, command, verdict, host or finding"
      spellcheck="false"
      bind:value={() => library.search, (text) => library.find(text)}
    />
    <span class="small">{count(items.length, "run")}</span>
  </label>
  {#if library.comparing}
    <p class="picking" role="status">
      <span>Pick the run to compare with <code>{library.comparing}</code>.</span>
      <button class="link" onclick={() => (library.comparing = null)}>Cancel</button>
    </p>
  {/if}
  {#if items.length > 0}
    <VirtualList
      label="Runs"
      {items}
      {selected}
      rowHeight={52}
      tail={false}
      onselect={({ run }) => (library.selected = run.id)}
      onpress={({ run }) => run.outcome && library.compareWith(run.id)}
    >
      {#snippet row({ run, depth })}<RunLine {run} {depth} now={library.now} />{/snippet}
    </VirtualList>
  {:else if library.history}
    <Blank Icon={Search}>No run has all of those words.</Blank>
  {:else if !library.unreadable}
    <Blank busy>Reading the list of runs…</Blank>
  {/if}
</section>

<style>
  section {
    display: flex;
    flex-direction: column;
    overflow: hidden;
  }
  label,
  .picking {
    display: flex;
    align-items: center;
    justify-content: space-between;
    gap: 8px;
    padding: 10px 14px;
    border-bottom: 1px solid var(--line);
  }
  label:focus-within {
    border-color: var(--accent);
  }
  input {
    flex: 1;
    min-width: 0;
    border: 0;
    outline: 0;
    background: none;
    color: var(--ink);
  }
  .picking {
    background: var(--warn-soft);
  }
</style>
