<!-- The program's text, with decoys' markers highlighted. -->
<script lang="ts">
  import { stretches } from "../record/markers";
  import { inert, inertLines } from "../text";

  let { text, sought, lines = false }: { text: string; sought: string[]; lines?: boolean } = $props();
  const show = $derived(lines ? inertLines : inert);
</script>

{#each stretches(text, sought) as part, index (index)}
  {#if part.marked}<mark>{show(part.text)}</mark>{:else}{show(part.text)}{/if}
{/each}
