<!-- The button that starts the run, and what it will do. -->
<script lang="ts">
  import Microscope from "@lucide/svelte/icons/microscope";
  import Play from "@lucide/svelte/icons/play";
  import type { AppState } from "../../state/app.svelte";
  import type { RunDraft } from "../../state/draft.svelte";
  import { count } from "../../text";

  let { app, draft }: { app: AppState; draft: RunDraft } = $props();
  const hint = $derived.by(() => {
    if (draft.networkCheck.problem) return "It can't start until its real hosts are known.";
    if (!draft.vetting) return "Runs the command in a sandbox, on a copy.";
    if (draft.preflight.pending)
      return "The steps appear once the files have been read. You can run one command now.";
    if (!draft.plan.runnable)
      return draft.plan.rows.length ? "A step has no command." : "The plan has no steps.";
    const passes = draft.quick ? "" : " and any passes";
    return `Runs ${count(draft.plan.rows.length, "step")}${passes} in a sandbox, on a copy, and gives a verdict.`;
  });
</script>

<svelte:window
  onkeydown={({ ctrlKey, key, repeat }) => ctrlKey && key === "Enter" && !repeat && app.start()}
/>

<footer>
  <p class="muted small">{hint}</p>
  <button
    class="button run"
    title="Ctrl+Enter"
    data-tone="accent"
    disabled={!draft.runnable}
    onclick={() => app.start()}
  >
    {#if draft.vetting}<Microscope size={16} />Vet{:else}<Play size={16} fill="currentColor" />Run{/if}
  </button>
</footer>

<style>
  footer {
    display: flex;
    flex: none;
    height: 58px;
    padding: 0 14px 6px;
    align-items: center;
    gap: 14px;
  }
  p {
    flex: 1;
    line-height: 1.25;
  }
  .run {
    justify-content: center;
    width: 116px;
    height: 38px;
  }
</style>
