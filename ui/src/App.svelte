<script lang="ts">
  import { onMount } from "svelte";
  import DropVeil from "./parts/DropVeil.svelte";
  import Editor from "./profiles/Editor.svelte";
  import Compare from "./screens/Compare.svelte";
  import History from "./screens/History.svelte";
  import Ready from "./screens/Ready.svelte";
  import Start from "./screens/Start.svelte";
  import Watch from "./screens/Watch.svelte";
  import { Desk } from "./state/desk.svelte";
  import { workshop } from "./state/workshop.svelte";

  const desk = new Desk();
  onMount(() => desk.attach());
</script>

{#if desk.run}
  {#key desk.run}<Watch {desk} run={desk.run} />{/key}
{:else if desk.draft}
  {#key desk.draft}<Ready {desk} draft={desk.draft} />{/key}
{:else if desk.library.pair}
  <Compare {desk} pair={desk.library.pair} />
{:else if desk.browsing}
  <History {desk} />
{:else}
  <Start {desk} />
{/if}
{#if workshop.isOpen}<Editor />{/if}
{#if desk.dragging}<DropVeil busy={desk.busy} />{/if}
