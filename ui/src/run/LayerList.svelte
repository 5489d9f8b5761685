<script lang="ts">
  import type { Layers } from "../model";
  import Mark from "../parts/Mark.svelte";
  import { inert } from "../text";
  import { namedLayers } from "./layers";

  let { layers }: { layers: Layers } = $props();
</script>

<div class="stack">
  <h3>What was in force</h3>
  <ul class="stack small">
    {#each namedLayers(layers) as { name, state, detail } (name)}
      <li>
        <Mark name={state} /><span><strong>{name}</strong> <span class="muted">{inert(detail)}</span></span>
      </li>
    {/each}
  </ul>
</div>

<style>
  li {
    display: flex;
    align-items: start;
  }
  strong {
    font-weight: 600;
  }
</style>
