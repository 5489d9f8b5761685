<script lang="ts">
  import FolderInput from "@lucide/svelte/icons/folder-input";
  import FolderOutput from "@lucide/svelte/icons/folder-output";
  import Undo from "@lucide/svelte/icons/undo-2";
  import Note from "../parts/Note.svelte";
  import Spinner from "../parts/Spinner.svelte";
  import type { Keeper } from "../state/keeper.svelte";
  import { count, inert } from "../text";

  let { keeper, ticked, cutOff }: { keeper: Keeper; ticked: number; cutOff: boolean } = $props();
  const { deed, problem, busy, canUndo } = $derived(keeper);
  const disabled = $derived(busy || cutOff || ticked === 0);
  const DEEDS = { saved: ["Saved", "to"], applied: ["Applied", "to"], undone: ["Took back", "in"] };
  const hint = $derived.by(() => {
    if (cutOff) return "The run was cut off, so its files may be half written, and can't be kept.";
    if (ticked > 0) return `${count(ticked, "change")} ticked. You see a preview before anything is written.`;
    return canUndo ? "Files of this run have been applied to the original." : "Tick the files to keep.";
  });
</script>

{#if problem}<Note {problem} tone="alert" ondismiss={() => (keeper.problem = null)} />{/if}
<section class="card" aria-label="Keep">
  {#if busy}<Spinner />{/if}
  <p class="wrap" role="status">
    {#if deed}
      {const [verb, where] = $derived(DEEDS[deed.kind])}
      <strong>{verb} {count(deed.keeping.kept.length, "change")}</strong>
      {where} <code>{inert(deed.keeping.target)}</code>
    {:else}
      <span class="muted">{hint}</span>
    {/if}
  </p>
  {#if canUndo}
    <button class="button" disabled={busy} onclick={(event) => event.detail < 2 && keeper.undo()}>
      <Undo size={16} />Undo the apply
    </button>
  {/if}
  <button class="button" {disabled} onclick={keeper.proposeSaving}>
    <FolderOutput size={16} />Save to a folder…
  </button>
  <button class="button" {disabled} onclick={(event) => event.detail < 2 && keeper.proposeApplying()}>
    <FolderInput size={16} />Apply to the original
  </button>
</section>

<style>
  section {
    display: flex;
    align-items: center;
    gap: 8px;
    padding: 8px 8px 8px 14px;
  }
  p {
    flex: 1;
    white-space: normal;
  }
  strong {
    font-weight: var(--bold);
  }
</style>
