<script lang="ts">
  import { onMount } from "svelte";
  import EnlargeButton from "../components/EnlargeButton.svelte";
  import Split from "../components/Split.svelte";
  import Stage from "../components/Stage.svelte";
  import SourceView from "../source/SourceView.svelte";
  import type { AppState } from "../state/app.svelte";
  import type { RunDraft } from "../state/draft.svelte";
  import AboutProject from "./ready/AboutProject.svelte";
  import ReadyBar from "./ready/ReadyBar.svelte";
  import RunChoices from "./ready/RunChoices.svelte";

  let { app, draft }: { app: AppState; draft: RunDraft } = $props();
  const { scan, problem } = $derived(draft.preflight);
  const hasFindings = $derived(
    !!(draft.parentRun ?? problem ?? app.problem) ||
      [
        draft.project.notices,
        draft.profiles.problems,
        scan?.findings,
        scan?.entry_points,
        scan?.notices,
      ].some((list) => list?.length),
  );

  onMount(() => void draft.reloadProfiles());
</script>

<ReadyBar {app} {draft} />
<main data-screen="ready">
  <Stage>
    <!-- Results that load by themselves are on the left. On the right, nothing moves unless the user moves it. -->
    <Split name="project and plan" size={57}>
      {#snippet first()}
        <Split
          name="scan and source"
          direction="vertical"
          size={45}
          firstRoom={hasFindings ? "share" : "content"}
        >
          {#snippet first()}<AboutProject {app} {draft} />{/snippet}
          {#snippet second()}
            <SourceView {draft}>{#snippet actions()}<EnlargeButton name="Source" />{/snippet}</SourceView>
          {/snippet}
        </Split>
      {/snippet}
      {#snippet second()}<RunChoices {app} {draft} />{/snippet}
    </Split>
  </Stage>
</main>

<style>
  main {
    display: flex;
    flex: 1;
    min-height: 0;
    padding: var(--gap);
  }
</style>
