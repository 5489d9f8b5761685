<script lang="ts">
  import Prose from "../parts/Prose.svelte";
  import { workshop } from "../state/workshop.svelte";

  let { id, field }: { id: string; field: string } = $props();
  const fault = $derived(workshop.faults.get(field));
</script>

<p {id} class="fault small wrap" aria-live="polite">
  {#if fault}<Prose text={fault} />{/if}
</p>

<style>
  p {
    color: var(--alert);
  }
</style>
