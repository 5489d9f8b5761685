<!-- A project's own text, with invisible characters and wide gaps pointed out. -->
<script lang="ts">
  import { revealHidden } from "../source/hidden-text";

  let { text }: { text: string } = $props();
</script>

{#each text.split("\n") as line, number (number)}
  {number > 0 ? "\n" : ""}{#each revealHidden(line) as piece, index (index)}
    {#if piece.exposed}<span class="exposed">{piece.text}</span>{:else}{piece.text}{/if}
  {/each}
{/each}

<style>
  span {
    margin: 0 2px;
    padding: 0 4px;
    border: 1px dashed var(--warn);
    border-radius: var(--radius-mark);
    background: var(--warn-soft);
    color: var(--warn);
  }
</style>
