<!-- Says that the code has changed, in the editor here or in another, and offers to run it. Nothing runs unasked. -->
<script lang="ts">
  import RotateCw from "@lucide/svelte/icons/rotate-cw";
  import X from "@lucide/svelte/icons/x";
  import type { OpenItem } from "../state/open-item.svelte";
  import { inert } from "../text";

  let { item }: { item: OpenItem } = $props();
  const { script, saves, run, draft, hasConflict } = $derived(item);
  const saved = $derived(saves?.saved ?? null);
  const isOutdated = $derived(!!run && !!script && !script.isAsRun);
  const isShown = $derived(saved !== null || isOutdated);
  const message = $derived(
    [
      saved !== null &&
        `${inert(saved)} was saved${hasConflict ? " in another editor. Your copy is as you left it" : ""}.`,
      isOutdated && saved === null && "You have edited the script.",
      run && (isOutdated || !hasConflict) && "This run is of the earlier code.",
    ].filter(Boolean),
  );

  /** It can appear at any moment, and a click within this time was aimed at what was there before. */
  const CLICK_GUARD_MS = 800;
  let armed = $state(false);
  $effect(() => {
    void [isShown, hasConflict];
    armed = false;
    const timer = setTimeout(() => (armed = true), CLICK_GUARD_MS);
    return () => clearTimeout(timer);
  });
</script>

{#if isShown}
  <div class="offer" role="group" aria-label="Changed code">
    <p class="wrap" role="status">{message.join(" ")}</p>
    {#if hasConflict}
      <button
        class="link"
        title="Ctrl+Z then brings your edits back."
        disabled={!armed || item.repeating}
        onclick={() => item.loadOriginal().then(() => script?.view.focus())}
      >
        Load the saved file
      </button>
    {:else}
      <button
        class="link"
        title="Ctrl+Enter"
        disabled={!armed || item.repeating || (!run && !draft?.runnable)}
        onclick={() => (run ? item.again() : item.start())}
      >
        <RotateCw size={14} />{run || draft?.hasRun ? "Run it again" : "Run it"}
      </button>
    {/if}
    {#if saves && saved !== null && (!run || hasConflict)}
      <button class="icon-button" aria-label="Dismiss" onclick={() => saves.dismiss()}>
        <X size={16} />
      </button>
    {/if}
  </div>
{/if}

<style>
  .offer {
    display: flex;
    flex: none;
    align-items: center;
    gap: 10px;
    min-height: 32px;
    padding: 3px 12px;
    border-radius: var(--radius);
    background: var(--accent-soft);
  }
  .link {
    flex: none;
  }
  .icon-button {
    margin: 0 -8px 0 auto;
  }
</style>
