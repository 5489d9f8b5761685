<script lang="ts">
  import TriangleAlert from "@lucide/svelte/icons/triangle-alert";
  import type { Problem } from "../../model";
  import Note from "../../parts/Note.svelte";
  import { checkCommand } from "../../shell";
  import type { Draft } from "../../state/draft.svelte";
  import { inert } from "../../text";
  import Unseen from "./Unseen.svelte";

  let { draft, onenter }: { draft: Draft; onenter: () => void } = $props();
  let missing = $state.raw<Problem | null>(null);

  $effect(() => {
    const { subject, line, profile, allowances } = draft;
    let current = true;
    const timer = setTimeout(async () => {
      const problem = line.trim()
        ? await checkCommand(subject, line, profile, allowances).catch((problem: Problem) => problem)
        : null;
      if (current) missing = problem;
    }, 150);
    return () => {
      current = false;
      clearTimeout(timer);
    };
  });
</script>

<section class="stack">
  <h2><label for="command">Command</label></h2>
  <div class="field card">
    <span aria-hidden="true">$</span>
    <input
      id="command"
      spellcheck="false"
      autocomplete="off"
      placeholder="Type a command, as in a shell"
      bind:value={draft.line}
      oninput={() => (draft.refusal = null)}
      onkeydown={(event) => event.key === "Enter" && !event.isComposing && onenter()}
    />
  </div>
  <Unseen line={draft.line} />
  <div class="suggestions">
    {#each draft.project.commands as { label, line, missing }, index (index)}
      <button
        class="chip"
        data-tone="accent"
        aria-pressed={line === draft.line}
        title={inert(missing?.message ?? line)}
        onclick={() => (draft.line = line)}
      >
        {#if missing}<TriangleAlert size={12} />{/if}<span class="clip">{inert(label)}</span>
      </button>
    {/each}
  </div>
  {#if missing && missing.message !== draft.refusal?.message}<Note problem={missing} />{/if}
</section>

<style>
  .field {
    display: flex;
    align-items: center;
    gap: 10px;
    padding-left: 14px;
    border-color: var(--line-strong);
    color: var(--accent);
    font: 14px var(--mono);
  }
  .field:focus-within {
    outline: 2px solid var(--accent);
  }
  input {
    flex: 1;
    min-width: 0;
    height: 38px;
    border: 0;
    outline: 0;
    background: none;
    color: var(--ink);
    font-variant-ligatures: none;
  }
  .suggestions {
    display: flex;
    flex-wrap: wrap;
    gap: 6px;
  }
  .chip {
    max-width: 340px;
    padding: 3px 11px;
  }
</style>
