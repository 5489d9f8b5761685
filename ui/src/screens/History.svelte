<script lang="ts">
  import HistoryIcon from "@lucide/svelte/icons/history";
  import { onMount } from "svelte";
  import RemovedRuns from "../history/RemovedRuns.svelte";
  import RunCard from "../history/RunCard.svelte";
  import RunList from "../history/RunList.svelte";
  import StorageLimits from "../history/StorageLimits.svelte";
  import ScreenHeader from "../components/ScreenHeader.svelte";
  import EmptyState from "../components/EmptyState.svelte";
  import ShowMoreList from "../components/ShowMoreList.svelte";
  import Split from "../components/Split.svelte";
  import Stage from "../components/Stage.svelte";
  import Alert from "../components/Alert.svelte";
  import type { AppState } from "../state/app.svelte";

  let { app }: { app: AppState } = $props();
  const { storedRuns } = $derived(app);
  const { history } = $derived(storedRuns);
  const chosen = $derived(history?.runs.find(({ id }) => id === (storedRuns.selected ?? id)));
  onMount(() => storedRuns.watch());
</script>

<ScreenHeader
  title="History"
  hint="Every run, from this window and the command line."
  onback={() => app.home()}
/>
<main data-screen="history">
  {#if app.problem}<Alert problem={app.problem} tone="alert" ondismiss={() => (app.problem = null)} />{/if}
  {#if storedRuns.loadError}<Alert problem={storedRuns.loadError} tone="alert" />{/if}
  {#if storedRuns.actionError}
    <Alert problem={storedRuns.actionError} tone="alert" ondismiss={() => (storedRuns.actionError = null)} />
  {/if}
  {#each storedRuns.notices as problem (problem)}
    <Alert
      {problem}
      ondismiss={() => (storedRuns.notices = storedRuns.notices.filter((other) => other !== problem))}
    />
  {/each}
  {#if history?.problems.length}
    <div class="problems stack">
      <ShowMoreList items={history.problems} first={1}>
        {#snippet row(problem)}<Alert {problem} />{/snippet}
      </ShowMoreList>
    </div>
  {/if}
  {#if history?.runs.length === 0 && !storedRuns.search}
    <div class="card empty">
      <EmptyState Icon={HistoryIcon} title="No run is stored yet">
        Each run is kept here with its output, its verdict and the files that it left.
        {#snippet action()}
          <button class="button" data-tone="accent" onclick={() => app.home()}>Start a run</button>
        {/snippet}
      </EmptyState>
    </div>
  {:else}
    <Stage>
      <Split name="runs and details" size={50}>
        {#snippet first()}<RunList {storedRuns} {chosen} />{/snippet}
        {#snippet second()}
          <section class="card" aria-label="Run">
            {#if chosen}
              {#key chosen.id}<RunCard {app} run={chosen} />{/key}
            {:else if history && storedRuns.selected}
              <EmptyState>That run has been deleted.</EmptyState>
            {:else}
              <EmptyState>A run's verdict and details are shown here.</EmptyState>
            {/if}
          </section>{/snippet}
      </Split>
    </Stage>
  {/if}
</main>
{#if history?.removed.length}<RemovedRuns removed={history.removed} />{/if}
{#if history}<StorageLimits {history} onlimit={storedRuns.limit} />{/if}

<style>
  .empty {
    display: flex;
    flex: 1;
  }
  main,
  section {
    display: flex;
    flex: 1;
    flex-direction: column;
    min-height: 0;
  }
  main {
    gap: var(--gap);
    padding: var(--gap);
  }
  section {
    overflow: hidden;
  }
  .problems {
    max-height: 20vh;
    overflow: auto;
  }
</style>
