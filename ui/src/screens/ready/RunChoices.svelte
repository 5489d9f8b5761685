<!-- How the project will be run, down to the one button that starts it. -->
<script lang="ts">
  import EnlargeButton from "../../components/EnlargeButton.svelte";
  import { editProfiles } from "../../profiles/navigation";
  import type { AppState } from "../../state/app.svelte";
  import { MODES, type RunDraft } from "../../state/draft.svelte";
  import CommandField from "./CommandField.svelte";
  import Options from "./Options.svelte";
  import PlanEditor from "./PlanEditor.svelte";
  import PreRunNotices from "./PreRunNotices.svelte";
  import ProfilePicker from "./ProfilePicker.svelte";
  import RememberedNote from "./RememberedNote.svelte";
  import StartBar from "./StartBar.svelte";

  let { app, draft }: { app: AppState; draft: RunDraft } = $props();
  const otherMode = $derived(MODES[draft.vetting ? 1 : 0]);
</script>

<section class="card" aria-label="How it will run">
  <div class="head">
    <h2>{draft.mode}</h2>
    {#if !draft.parentRun}
      <button class="link small" data-mode onclick={() => (draft.mode = otherMode)}>
        {otherMode} instead
      </button>
    {/if}
    <EnlargeButton name="How it will run" />
  </div>
  <div class="choices stack">
    {#if draft.vetting}
      <PlanEditor {draft} onedit={() => editProfiles(app)} />
    {:else}
      <RememberedNote {draft} />
      <CommandField {draft} onenter={() => app.start()} />
      <ProfilePicker {draft} onedit={() => editProfiles(app, draft.profile)} />
    {/if}
  </div>
  <PreRunNotices {draft} />
  <Options {draft} script={app.current?.script} />
  <StartBar {app} {draft} />
</section>

<style>
  section {
    display: flex;
    flex-direction: column;
    overflow: hidden;
    container-type: inline-size;
  }
  .head {
    display: flex;
    align-items: center;
    gap: 8px;
    padding: 6px 4px 0 14px;
    white-space: nowrap;
  }
  [data-mode] {
    justify-content: end;
    width: 13em;
  }
  h2 {
    flex: 1;
    font-size: var(--large);
  }
  .choices {
    flex: 1;
    grid-auto-rows: max-content;
    gap: 12px;
    min-height: 0;
    padding: 6px 14px 12px;
    overflow: auto;
  }
</style>
