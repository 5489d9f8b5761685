<script lang="ts">
  import ArrowLeft from "@lucide/svelte/icons/arrow-left";
  import Play from "@lucide/svelte/icons/play";
  import Logo from "../parts/Logo.svelte";
  import Note from "../parts/Note.svelte";
  import Switch from "../parts/Switch.svelte";
  import type { Desk } from "../state/desk.svelte";
  import type { Draft } from "../state/draft.svelte";
  import { inert } from "../text";
  import CommandField from "./CommandField.svelte";
  import IncludeFolder from "./IncludeFolder.svelte";
  import ProfilePicker from "./ProfilePicker.svelte";
  import Reach from "./Reach.svelte";

  let { desk, draft }: { desk: Desk; draft: Draft } = $props();
  const runnable = $derived(draft.line.trim() !== "" && draft.foresight.shown);
  const run = () => runnable && desk.start();
</script>

<main data-screen="ready">
  <div class="page stack">
    <header>
      <Logo size={52} />
      <div>
        <h1 class="clip">{inert(draft.project.name)}</h1>
        <p class="mono muted wrap">{inert(draft.project.path)}</p>
      </div>
      <span class="chip" data-tone="accent">
        {draft.hasRun ? "Nothing is running" : "Nothing has run yet"}
      </span>
    </header>
    {#if desk.problem}<Note problem={desk.problem} ondismiss={() => (desk.problem = null)} />{/if}
    {#each draft.project.notices as problem, index (index)}<Note {problem} />{/each}
    <CommandField {draft} onenter={run} />
    {#if draft.project.kind === "file"}<IncludeFolder {draft} />{/if}
    <ProfilePicker {draft} />
  </div>
</main>
<footer>
  <div class="page stack">
    <Reach {draft} />
    {#if draft.refusal}<Note problem={draft.refusal} tone="alert" />{/if}
    <div class="actions">
      <Switch
        label="Trace every system call"
        hint="Much slower. Refused calls are shown either way."
        checked={draft.traceAll}
        onchange={(on) => (draft.traceAll = on)}
      />
      <button class="button back" onclick={() => desk.close()}><ArrowLeft size={16} />Back</button>
      <button class="button run" data-tone="accent" disabled={!runnable} onclick={run}>
        <Play size={15} fill="currentColor" />Run
      </button>
    </div>
  </div>
</footer>

<style>
  main {
    flex: 1;
    padding: 28px;
    overflow: auto;
  }
  .page {
    max-width: 1140px;
    margin: auto;
  }
  main .page {
    gap: 22px;
  }
  header,
  .actions {
    display: flex;
    align-items: center;
    gap: 12px;
  }
  header div {
    flex: 1;
    min-width: 0;
  }
  footer {
    padding: 14px 28px;
    border-top: 1px solid var(--line);
    background: var(--card);
  }
  .back {
    margin-left: auto;
  }
  .run {
    padding: 0 30px;
  }
</style>
