<script lang="ts">
  import ArrowLeftRight from "@lucide/svelte/icons/arrow-left-right";
  import Sides from "../compare/Sides.svelte";
  import type { Problem } from "../model";
  import Bar from "../parts/Bar.svelte";
  import Blank from "../parts/Blank.svelte";
  import Note from "../parts/Note.svelte";
  import { scrollable } from "../parts/scrollable";
  import { compare } from "../shell";
  import type { Desk } from "../state/desk.svelte";

  let { desk, pair }: { desk: Desk; pair: [string, string] } = $props();
</script>

<Bar
  title="Compare"
  hint="Process ids, times and temporary names are ignored."
  onback={() => (desk.library.pair = null)}
>
  <button class="button" onclick={() => (desk.library.pair = [pair[1], pair[0]])}>
    <ArrowLeftRight size={16} />Swap
  </button>
</Bar>
<main {@attach scrollable} data-screen="compare">
  {#if desk.problem}<Note problem={desk.problem} tone="alert" ondismiss={() => (desk.problem = null)} />{/if}
  {#await compare(...pair)}
    <Blank busy>Comparing…</Blank>
  {:then comparison}
    <Sides {comparison} onopen={(id) => desk.reopen(id)} />
  {:catch problem}
    <Note problem={problem as Problem} tone="alert" />
  {/await}
</main>

<style>
  main {
    display: grid;
    flex: 1;
    grid-auto-rows: max-content;
    grid-template-columns: minmax(0, 1200px);
    justify-content: center;
    gap: var(--gap);
    padding: 18px 20px;
    overflow: auto;
  }
</style>
