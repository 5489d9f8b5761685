<!-- A column of panels. A list that is enlarged covers the others. -->
<script lang="ts">
  import type { Snippet } from "svelte";
  import type { ListView } from "../state/list-view.svelte";

  let { views, children }: { views: ListView[]; children: Snippet } = $props();
</script>

<div class={{ covered: views.some(({ large }) => large) }}>{@render children()}</div>

<style>
  div {
    display: flex;
    flex-direction: column;
    gap: var(--gap);
  }
  div > :global([data-pane-group]) {
    flex: 1 1 0;
  }
  .covered {
    position: relative;
  }
  .covered :global(:is(section:not(.large, .large *), [role="separator"], .steps)) {
    visibility: hidden;
  }
</style>
