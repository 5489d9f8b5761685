<!-- Says where the edits go, saves them, and asks before they are lost. -->
<script lang="ts">
  import type { OpenItem } from "../state/open-item.svelte";
  import { inert } from "../text";
  import type { Script } from "./script.svelte";

  let { item, script }: { item: OpenItem; script: Script } = $props();
  let footer: HTMLElement;
  const { exported, onDiscard } = $derived(script);
  const note = $derived.by(() => {
    if (exported?.text.eq(script.text)) return `Saved as ${inert(exported.path)}`;
    if (!script.isCopy) return "History keeps the text of each run.";
    return `The original is not changed.${item.leftItsFolder ? " The copy runs without its folder." : ""}`;
  });

  export const focus = () => footer.querySelector("button")?.focus();

  function answer(discard: boolean) {
    const go = discard ? onDiscard : () => script.view.focus();
    script.onDiscard = null;
    go?.();
  }

  $effect(() => {
    if (!onDiscard) return;
    if (script.isOnlyHere) focus();
    else script.onDiscard = null;
  });
</script>

<div class={["footer", { asking: onDiscard }]} bind:this={footer}>
  {#if onDiscard}
    <p role="alert">Your last edits have not been run or saved.</p>
    <button class="button" onclick={() => answer(false)}>Keep editing</button>
    <button class="button" onclick={() => script.saveAs()}>Save as…</button>
    <button class="button" data-tone="alert" onclick={() => answer(true)}>Discard them</button>
  {:else}
    <p class="muted small wrap" role="status">{note}</p>
    <button class="link small" title="Ctrl+S" onclick={() => script.saveAs()}>Save as…</button>
    {#if script.isCopy}
      <button
        class="link small"
        disabled={item.live || item.repeating}
        onclick={() => item.confirmDiscard(() => void item.discardCopy())}
      >
        Back to the original
      </button>
    {/if}
  {/if}
</div>

<style>
  .footer {
    display: flex;
    flex-wrap: wrap;
    align-items: center;
    gap: 2px 12px;
    padding: 6px 12px;
    border-top: 1px solid var(--line);
  }
  p {
    flex: 1 1 24ch;
  }
  .asking {
    gap: 6px;
    background: var(--warn-soft);
  }
  .button {
    height: 28px;
    padding: 0 8px;
    font-size: var(--small);
  }
  .asking p {
    font-weight: var(--bold);
  }
</style>
