<script lang="ts">
  import Pencil from "@lucide/svelte/icons/pencil";
  import type { AppState } from "../state/app.svelte";

  let { app }: { app: AppState } = $props();
  const item = $derived(app.current);
</script>

{#if item?.draft?.project.kind === "file" && !item.script}
  <button
    class="link small"
    title="The original is not changed."
    disabled={item.repeating}
    onclick={() => item.editCopy().then(() => (app.problem = null), app.fail)}
  >
    <Pencil size={14} />Edit a copy
  </button>
{/if}

<style>
  button {
    flex: none;
    gap: 4px;
    padding: 4px 6px;
  }
</style>
