<script lang="ts">
  import { onMount } from "svelte";
  import { catchFocus } from "./parts/arrival";
  import DropVeil from "./parts/DropVeil.svelte";
  import Compare from "./screens/Compare.svelte";
  import History from "./screens/History.svelte";
  import Opening from "./screens/Opening.svelte";
  import Profiles from "./screens/Profiles.svelte";
  import Ready from "./screens/Ready.svelte";
  import Settings from "./screens/Settings.svelte";
  import Snippet from "./screens/Snippet.svelte";
  import Start from "./screens/Start.svelte";
  import Watch from "./screens/Watch.svelte";
  import { Fold } from "./sidebar/fold.svelte";
  import Sidebar from "./sidebar/Sidebar.svelte";
  import { alarms } from "./sidebar/standing";
  import { Desk } from "./state/desk.svelte";

  const desk = new Desk();
  const fold = new Fold();
  onMount(() => desk.attach());

  $effect(() => {
    const { shown, run } = desk;
    if (shown && run) shown.seen = { alarms: alarms(run).length, end: run.phase === "done" };
  });
</script>

<div class="frame">
  <Sidebar {desk} {fold} />
  <div class="screen" {@attach catchFocus}>
    {#if desk.run}
      {#key desk.run}<Watch {desk} run={desk.run} />{/key}
    {:else if desk.draft}
      {#key desk.draft}<Ready {desk} draft={desk.draft} />{/key}
    {:else if desk.shown}
      <Opening {desk} job={desk.shown} />
    {:else if desk.library.pair}
      <Compare {desk} pair={desk.library.pair} />
    {:else if desk.page === "history"}
      <History {desk} />
    {:else if desk.page === "profiles"}
      <Profiles />
    {:else if desk.page === "settings"}
      <Settings {desk} />
    {:else if desk.page === "snippet"}
      <Snippet {desk} />
    {:else}
      <Start {desk} withRecent={fold.folded || fold.floating} />
    {/if}
  </div>
</div>
{#if desk.dragging}<DropVeil />{/if}

<style>
  .frame,
  .screen {
    display: flex;
    flex: 1;
    min-width: 0;
    min-height: 0;
  }
  .screen {
    position: relative;
    flex-direction: column;
    container: screen / inline-size;
    isolation: isolate;
  }
</style>
