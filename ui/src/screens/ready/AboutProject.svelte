<!-- What is known of the project before a run: its notices, and its scan or the run that it goes on from. -->
<script lang="ts">
  import Alert from "../../components/Alert.svelte";
  import EnlargeButton from "../../components/EnlargeButton.svelte";
  import { scrollable } from "../../components/scrollable";
  import type { AppState } from "../../state/app.svelte";
  import type { RunDraft } from "../../state/draft.svelte";
  import ParentRun from "./ParentRun.svelte";
  import ScanResults from "./ScanResults.svelte";

  let { app, draft }: { app: AppState; draft: RunDraft } = $props();
</script>

<div class="card">
  <section class="stack" aria-label="About the project" {@attach scrollable}>
    {#if app.problem}<Alert problem={app.problem} ondismiss={() => (app.problem = null)} />{/if}
    {#if app.current?.saves?.problem}<Alert problem={app.current.saves.problem} />{/if}
    {#each draft.project.notices as problem, index (index)}<Alert {problem} />{/each}
    {#each draft.profiles.problems as problem, index (index)}<Alert {problem} />{/each}
    {#if draft.parentRun}<ParentRun report={draft.parentRun} />{:else}<ScanResults {draft} />{/if}
  </section>
  <EnlargeButton name="What would run" />
</div>

<style>
  div {
    display: flex;
    padding-right: 4px;
    overflow: hidden;
  }
  div > :global(button) {
    margin-top: 6px;
  }
  section {
    flex: 1;
    grid-auto-rows: max-content;
    padding: 10px 6px 12px 14px;
    overflow: auto;
    container-type: inline-size;
  }
</style>
