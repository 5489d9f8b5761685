<!-- The room that a screen's panes share, and that an enlarged one fills. -->
<script lang="ts">
  import type { Snippet } from "svelte";
  import { enlarged } from "../state/enlarged.svelte";

  let { children }: { children: Snippet } = $props();

  function onkeydown(event: KeyboardEvent) {
    if (event.key !== "Escape" || event.defaultPrevented || enlarged.pane === null) return;
    event.preventDefault();
    enlarged.pane = null;
  }
</script>

<svelte:document {onkeydown} />

<div class={{ covered: enlarged.pane !== null }}>{@render children()}</div>

<style>
  div {
    position: relative;
    display: grid;
    flex: 1;
    grid-template: minmax(0, 1fr) / minmax(0, 1fr);
    min-height: 0;
  }
  /* The other panes keep their size, and so their scroll positions. */
  .covered {
    visibility: hidden;
  }
</style>
