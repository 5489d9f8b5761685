<script lang="ts">
  import Logo from "../parts/Logo.svelte";
  import Note from "../parts/Note.svelte";
  import Tabs from "../parts/Tabs.svelte";
  import type { Desk } from "../state/desk.svelte";
  import { MODES, type Draft } from "../state/draft.svelte";
  import { inert } from "../text";
  import CommandField from "./ready/CommandField.svelte";
  import Inherited from "./ready/Inherited.svelte";
  import Launch from "./ready/Launch.svelte";
  import Options from "./ready/Options.svelte";
  import PlanEditor from "./ready/PlanEditor.svelte";
  import Preflight from "./ready/Preflight.svelte";
  import ProfilePicker from "./ready/ProfilePicker.svelte";

  let { desk, draft }: { desk: Desk; draft: Draft } = $props();
</script>

<header>
  <Logo size={38} />
  <div>
    <h1 class="clip">{inert(draft.project.name)}</h1>
    <p class="mono muted clip" title={inert(draft.project.path)}>{inert(draft.project.path)}</p>
  </div>
  <span class="chip" data-tone="accent">
    {draft.hasRun || draft.earlier ? "Nothing is running" : "Nothing has run yet"}
  </span>
</header>
<main data-screen="ready">
  <div class="column stack">
    {#if desk.problem}<Note problem={desk.problem} ondismiss={() => (desk.problem = null)} />{/if}
    {#each draft.project.notices as problem, index (index)}<Note {problem} />{/each}
    {#if draft.earlier}<Inherited report={draft.earlier} />{:else}<Preflight {draft} />{/if}
  </div>
  <div class="column stack">
    {#if !draft.earlier}<Tabs names={MODES} bind:chosen={draft.mode} />{/if}
    {#if draft.vetting}
      <PlanEditor {draft} />
    {:else}
      <CommandField {draft} onenter={() => desk.start()} />
      <ProfilePicker {draft} />
    {/if}
    {#each draft.profiles.problems as problem, index (index)}<Note {problem} />{/each}
    <Options {draft} />
  </div>
</main>
<Launch {desk} {draft} />

<style>
  header {
    display: flex;
    align-items: center;
    gap: 10px;
    padding: 9px 20px 9px 12px;
    border-bottom: 1px solid var(--line);
    background: var(--card);
  }
  header div {
    flex: 1;
    min-width: 0;
  }
  h1 {
    font-size: var(--large);
  }
  .chip {
    padding: 3px 11px;
    font-size: var(--body);
  }
  main {
    display: grid;
    flex: 1;
    grid-template: minmax(0, 1fr) / repeat(2, minmax(0, 760px));
    justify-content: center;
    min-height: 0;
  }
  .column {
    grid-auto-rows: max-content;
    gap: 16px;
    padding: 18px 20px;
    overflow: auto;
  }
  .column + .column {
    border-left: 1px solid var(--line);
  }
</style>
