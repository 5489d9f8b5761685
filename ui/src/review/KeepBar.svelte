<script lang="ts">
  import FolderInput from "@lucide/svelte/icons/folder-input";
  import FolderOutput from "@lucide/svelte/icons/folder-output";
  import Undo from "@lucide/svelte/icons/undo-2";
  import Alert from "../components/Alert.svelte";
  import Spinner from "../components/Spinner.svelte";
  import type { KeepFlow } from "../state/keep-flow.svelte";
  import { count, inert } from "../text";

  type Props = { keepFlow: KeepFlow; ticked: number; hasOriginal: boolean; cutOff: boolean };
  let { keepFlow, ticked, hasOriginal, cutOff }: Props = $props();
  const { completed, problem, busy, canUndo } = $derived(keepFlow);
  const disabled = $derived(busy || cutOff || ticked === 0);
  const VERBS = { saved: ["Saved", "to"], applied: ["Applied", "to"], undone: ["Took back", "in"] };
  const hint = $derived.by(() => {
    if (cutOff) return "The run was interrupted, so its files may be half written, and can't be kept.";
    if (ticked > 0) return `${count(ticked, "change")} ticked. You see a preview before anything is written.`;
    return canUndo ? "Files of this run have been applied to the original." : "Tick the files to keep.";
  });
</script>

{#if problem}<Alert {problem} tone="alert" ondismiss={() => (keepFlow.problem = null)} />{/if}
<section class="card" aria-label="Keep">
  {#if busy}<Spinner />{/if}
  <p class="wrap" role="status">
    {#if completed}
      {const [verb, where] = $derived(VERBS[completed.kind])}
      <strong>{verb} {count(completed.summary.kept, "change")}</strong>
      {where} <code>{inert(completed.summary.shown.target)}</code>
    {:else}
      <span class="muted">{hint}</span>
    {/if}
  </p>
  {#if canUndo}
    <button class="button" disabled={busy} onclick={(event) => event.detail < 2 && keepFlow.undo()}>
      <Undo size={16} />Undo the apply
    </button>
  {/if}
  <button class="button" {disabled} onclick={keepFlow.previewSave}>
    <FolderOutput size={16} />Save to a folder…
  </button>
  {#if hasOriginal}<button
      class="button"
      {disabled}
      onclick={(event) => event.detail < 2 && keepFlow.previewApply()}
    >
      <FolderInput size={16} />Apply to the original
    </button>{/if}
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
