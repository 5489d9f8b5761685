<script lang="ts">
  import History from "@lucide/svelte/icons/history";
  import Alert from "../components/Alert.svelte";
  import type { AppState } from "../state/app.svelte";
  import { contextMenu } from "../menus/context-menu";
  import { runMenu } from "./run-menu";
  import RunRow from "./RunRow.svelte";

  let { app }: { app: AppState } = $props();
  const { history, now, loadError } = $derived(app.recent);
</script>

{#if loadError}
  <Alert problem={loadError} />
{:else if history && history.runs.length + history.problems.length > 0}
  <section class="stack" aria-label="Recent runs">
    <header>
      <h2 class="muted small">Recent runs</h2>
      <button class="link small" onclick={() => app.browse()}><History size={14} />History</button>
    </header>
    <div>
      {#each history.runs.slice(0, 4) as run (run.id)}
        <button
          class="card"
          onclick={() => (run.outcome ? app.reopen(run.id) : app.browse(run.id))}
          {@attach contextMenu(() => runMenu(run))}
        >
          <RunRow {run} {now} />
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
