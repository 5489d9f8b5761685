<!-- Copies `text`. It is an icon named by `label` or, with `wide`, a button that shows the label. -->
<script lang="ts">
  import Copy from "@lucide/svelte/icons/copy";
  import { copyText } from "../menus/clipboard.svelte";
  import { inert } from "../text";

  type Props = { text: string; label?: string; lines?: boolean; wide?: boolean };
  let { text, label = "Copy", lines = false, wide = false }: Props = $props();
  const name = $derived(inert(label));
  const onclick = () => copyText(text, lines);
</script>

{#if wide}
  <button class="button" {onclick}><Copy size={14} />{name}</button>
{:else}
  <button class="icon-button copy" aria-label={name} title={name} {onclick}><Copy size={14} /></button>
{/if}

<style>
  /* It fits in a line of text without making the line taller. */
  .copy {
    display: inline-grid;
    width: 24px;
    height: 24px;
    margin-block: -4px;
    vertical-align: middle;
  }
</style>
