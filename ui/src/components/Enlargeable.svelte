<!-- A box that an EnlargeButton inside it spreads over the nearest Stage. -->
<script lang="ts">
  import { onDestroy, type Snippet } from "svelte";
  import { enlarged, setPaneId } from "../state/enlarged.svelte";

  let { children }: { children: Snippet } = $props();
  const id = $props.id();
  setPaneId(id);
  onDestroy(() => enlarged.pane === id && (enlarged.pane = null));
</script>

<div class={{ enlarged: enlarged.pane === id }}>{@render children()}</div>

<style>
  div {
    display: grid;
    grid-template: minmax(0, 1fr) / minmax(0, 1fr);
    height: 100%;
  }
  .enlarged {
    position: absolute;
    inset: 0;
    z-index: 25;
    visibility: visible;
  }
</style>
