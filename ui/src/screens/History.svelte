<script lang="ts">
  import HistoryIcon from "@lucide/svelte/icons/history";
  import { onMount } from "svelte";
  import Removed from "../history/Removed.svelte";
  import RunCard from "../history/RunCard.svelte";
  import RunList from "../history/RunList.svelte";
  import Storage from "../history/Storage.svelte";
  import Bar from "../parts/Bar.svelte";
  import Blank from "../parts/Blank.svelte";
  import Few from "../parts/Few.svelte";
  import Note from "../parts/Note.svelte";
  import type { Desk } from "../state/desk.svelte";

  let { desk }: { desk: Desk } = $props();
  const { library } = $derived(desk);
  const { history } = $derived(library);
  const chosen = $derived(history?.runs.find(({ id }) => id === (library.selected ?? id)));
  onMount(() => library.watch());
</script>

<Bar title="History" hint="Every run, from this window and the command line." onback={() => desk.home()} />
<main data-screen="history">
  {#if desk.problem}<Note problem={desk.problem} tone="alert" ondismiss={() => (desk.problem = null)} />{/if}
  {#if library.unreadable}<Note problem={library.unreadable} tone="alert" />{/if}
  {#if library.refusal}
    <Note problem={library.refusal} tone="alert" ondismiss={() => (library.refusal = null)} />
  {/if}
  {#each library.notices as problem (problem)}
    <Note
      {problem}
      ondismiss={() => (library.notices = library.notices.filter((other) => other !== problem))}
    />
  {/each}
  {#if history?.problems.length}
    <div class="problems stack">
      <Few items={history.problems} first={1}>{#snippet row(problem)}<Note {problem} />{/snippet}</Few>
    </div>
  {/if}
  {#if history?.runs.length === 0 && !library.search}
    <div class="card empty">
      <Blank Icon={HistoryIcon} title="No run is stored yet">
        Each run is kept here with its output, its verdict and the files that it left.
        {#snippet action()}
          <button class="button" data-tone="accent" onclick={() => desk.home()}>Start a run</button>
        {/snippet}
      </Blank>
    </div>
  {:else}
    <div class="panes">
      <RunList {library} {chosen} />
      <section class="card" aria-label="Run">
        {#if chosen}
          {#key chosen.id}<RunCard {desk} run={chosen} />{/key}
        {:else if history && library.selected}
          <Blank>That run has been deleted.</Blank>
        {:else}
          <Blank>A run's verdict and details are shown here.</Blank>
        {/if}
      </section>
    </div>
  {/if}
</main>
{#if history?.removed.length}<Removed removed={history.removed} />{/if}
{#if history}<Storage {history} onlimit={library.limit} />{/if}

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
  .panes {
    display: grid;
    flex: 1;
    grid-template: minmax(0, 1fr) / repeat(2, minmax(0, 1fr));
    gap: var(--gap);
    min-height: 0;
  }
</style>
