<!-- Says where the mode and profile came from. It keeps its room once they are changed, so that nothing moves. -->
<script lang="ts">
  import History from "@lucide/svelte/icons/history";
  import type { RunDraft } from "../../state/draft.svelte";
  import { inert } from "../../text";

  let { draft }: { draft: RunDraft } = $props();
  const { remembered } = $derived(draft);
</script>

{#if remembered?.note}
  <p class="small" data-remembered style:visibility={draft.profile === remembered.profile ? null : "hidden"}>
    <History size={14} /><span class="wrap">{inert(remembered.note)}</span>
  </p>
{/if}

<style>
  p {
    display: flex;
    gap: 6px;
    color: var(--accent);
  }
  p :global(svg) {
    margin-top: 2px;
  }
</style>
