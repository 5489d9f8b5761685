<script lang="ts">
  import History from "@lucide/svelte/icons/history";
  import Note from "../parts/Note.svelte";
  import type { Desk } from "../state/desk.svelte";
  import RunLine from "./RunLine.svelte";

  let { desk }: { desk: Desk } = $props();
  const { history, now, unreadable } = $derived(desk.recent);
</script>

{#if unreadable}
  <Note problem={unreadable} />
{:else if history && history.runs.length + history.problems.length > 0}
  <section class="stack" aria-label="Recent runs">
    <header>
      <h2 class="muted small">Recent runs</h2>
      <button class="link small" onclick={() => desk.browse()}><History size={14} />History</button>
    </header>
    <div>
      {#each history.runs.slice(0, 4) as run (run.id)}
        <button class="card" onclick={() => (run.outcome ? desk.reopen(run.id) : desk.browse(run.id))}>
          <RunLine {run} {now} />
        </button>
      {/each}
    </div>
  </section>
{/if}

<style>
  header {
    display: flex;
    justify-content: space-between;
    padding: 0 2px;
  }
  h2 {
    font-weight: var(--medium);
  }
  div {
    display: grid;
    grid-template-columns: repeat(2, minmax(0, 1fr));
    gap: 8px var(--gap);
  }
  .card {
    display: flex;
    align-items: center;
    gap: 8px;
    padding: 7px 12px 7px 9px;
  }
  .card:hover {
    border-color: var(--accent);
  }
</style>
