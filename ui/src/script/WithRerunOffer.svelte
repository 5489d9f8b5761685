<!-- A pane's content, below the offer to run changed code. -->
<script lang="ts">
  import type { Snippet } from "svelte";
  import type { OpenItem } from "../state/open-item.svelte";
  import RerunOffer from "./RerunOffer.svelte";

  let { item, children }: { item: OpenItem | null; children: Snippet } = $props();
</script>

<div class="pane">
  {#if item}<RerunOffer {item} />{/if}
  <div class="content">{@render children()}</div>
</div>

<style>
  .pane {
    display: flex;
    flex-direction: column;
    gap: var(--gap);
  }
  .content {
    display: grid;
    flex: 1;
    grid-template: minmax(0, 1fr) / minmax(0, 1fr);
    min-height: 0;
  }
</style>
