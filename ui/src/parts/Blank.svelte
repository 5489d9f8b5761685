<!-- A few words in the middle of a space that has nothing to show. -->
<script lang="ts">
  import type { Snippet } from "svelte";
  import Spinner from "./Spinner.svelte";

  let { busy = false, children }: { busy?: boolean; children: Snippet } = $props();
</script>

<p class="muted" role="status">
  {#if busy}<Spinner />{/if}{@render children()}
</p>

<style>
  p {
    display: flex;
    flex: 1;
    align-items: center;
    justify-content: center;
    gap: 10px;
    padding: 24px;
    text-align: center;
  }
</style>
