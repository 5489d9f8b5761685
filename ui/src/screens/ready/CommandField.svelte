<script lang="ts">
  import TriangleAlert from "@lucide/svelte/icons/triangle-alert";
  import type { Problem } from "../../model";
  import MessageText from "../../components/MessageText.svelte";
  import { scrollable } from "../../components/scrollable";
  import { checkCommand } from "../../shell";
  import type { RunDraft } from "../../state/draft.svelte";
  import { inert } from "../../text";
  import InvisibleTextWarning from "./InvisibleTextWarning.svelte";

  let { draft, onenter }: { draft: RunDraft; onenter: () => void } = $props();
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
  <div class="field card">
    <span aria-hidden="true">$</span>
    <input
      id="command"
      aria-label="Command"
      aria-describedby="command-check"
      spellcheck="false"
      autocomplete="off"
      placeholder="Type a command, as in a shell"
      bind:value={draft.line}
      oninput={() => (draft.startError = null)}
      onkeydown={(event) => event.key === "Enter" && !event.isComposing && onenter()}
    />
  </div>
  <InvisibleTextWarning line={draft.line} />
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
  <!-- The check's result comes a moment after the typing, so space is reserved for it. -->
  <div class="check small" id="command-check" {@attach missing && scrollable}>
    {#if missing}
      <p role="alert">
        <TriangleAlert size={14} />
        <span>
          <strong class="message"><MessageText text={missing.message} /></strong>
          <MessageText text={missing.remedy} />
        </span>
      </p>
    {:else}
      <p class="muted">It runs in a shell, in the sandbox's copy of the project. Enter starts it.</p>
    {/if}
  </div>
</section>

<style>
  .field {
    display: flex;
    align-items: center;
    gap: 10px;
    padding-left: 14px;
    border-color: var(--edge);
    color: var(--accent);
    font: var(--body) var(--mono);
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
  .check {
    height: 36px;
    margin-bottom: -8px;
    overflow: auto;
    overflow-wrap: anywhere;
  }
  [role="alert"] {
    display: flex;
    gap: 6px;
    color: var(--warn);
  }
  [role="alert"] :global(svg) {
    margin-top: 2px;
  }
</style>
