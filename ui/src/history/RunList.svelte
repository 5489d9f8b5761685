<script lang="ts">
  import Search from "@lucide/svelte/icons/search";
  import type { RunSummary } from "../model";
  import EmptyState from "../components/EmptyState.svelte";
  import VirtualList from "../components/VirtualList.svelte";
  import type { StoredRuns } from "../state/stored-runs.svelte";
  import { lineage } from "../stored/lineage";
  import { count } from "../text";
  import { runMenu } from "./run-menu";
  import RunRow from "./RunRow.svelte";

  let { storedRuns, chosen }: { storedRuns: StoredRuns; chosen: RunSummary | undefined } = $props();
  const items = $derived(lineage(storedRuns.history?.runs ?? []));
  const selected = $derived(items.findIndex(({ run }) => run.id === chosen?.id));
</script>

<section class="card" aria-label="Runs">
  <label class="muted">
    <Search size={16} />
    <input
      aria-label="Search"
      placeholder="Search by name, command, verdict, host or finding"
      spellcheck="false"
      bind:value={() => storedRuns.search, (text) => storedRuns.find(text)}
    />
    <span class="small">{count(items.length, "run")}</span>
  </label>
  {#if storedRuns.comparing}
    <p class="picking" role="status">
      <span>Pick the run to compare with <code>{storedRuns.comparing}</code>.</span>
      <button class="link" onclick={() => (storedRuns.comparing = null)}>Cancel</button>
    </p>
  {/if}
  {#if items.length > 0}
    <VirtualList
      label="Runs"
      {items}
      {selected}
      rowHeight={52}
      tail={false}
      rowMenu={({ run }) => runMenu(run, storedRuns)}
      onselect={({ run }) => (storedRuns.selected = run.id)}
      onpress={({ run }) => run.outcome && storedRuns.compareWith(run.id)}
    >
      {#snippet headings()}<span class="name">Run and command</span><span>Verdict and start</span>{/snippet}
      {#snippet row({ run, depth })}<RunRow {run} {depth} now={storedRuns.now} />{/snippet}
    </VirtualList>
  {:else if storedRuns.history}
    <EmptyState Icon={Search}>No run has all of those words.</EmptyState>
  {:else if !storedRuns.loadError}
    <EmptyState busy>Reading the list of runs…</EmptyState>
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
  .name {
    flex: 1;
    margin-left: 43px;
  }
  .picking {
    background: var(--warn-soft);
  }
</style>
