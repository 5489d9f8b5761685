<script lang="ts">
  import { onMount } from "svelte";
  import EnlargeButton from "../components/EnlargeButton.svelte";
  import Split from "../components/Split.svelte";
  import Stage from "../components/Stage.svelte";
  import EditCopyButton from "../script/EditCopyButton.svelte";
  import WithRerunOffer from "../script/WithRerunOffer.svelte";
  import ScriptEditor from "../script/ScriptEditor.svelte";
  import SourceView from "../source/SourceView.svelte";
  import type { AppState } from "../state/app.svelte";
  import type { RunDraft } from "../state/draft.svelte";
  import AboutProject from "./ready/AboutProject.svelte";
  import ReadyBar from "./ready/ReadyBar.svelte";
  import RunChoices from "./ready/RunChoices.svelte";

  /** Changed code is read again once it has been left alone for this long. */
  const PAUSE_MS = 400;

  let { app, draft }: { app: AppState; draft: RunDraft } = $props();
  const item = $derived(app.current);
  const { scan, problem } = $derived(draft.preflight);
  const hasFindings = $derived(
    !!(draft.parentRun ?? problem ?? app.problem ?? item?.saves?.problem) ||
      [
        draft.project.notices,
        draft.profiles.problems,
        scan?.findings,
        scan?.entry_points,
        scan?.notices,
      ].some((list) => list?.length),
  );

  onMount(() => void draft.reloadProfiles());
  $effect(() => item?.saves?.watch(draft.includeFolder));
  $effect(() => {
    if (!item?.isOutdated || item.repeating || draft.isRereading) return;
    void item.script?.text;
    const timer = setTimeout(() => item.refresh(), PAUSE_MS);
    return () => clearTimeout(timer);
  });
</script>

{#snippet about()}<AboutProject {app} {draft} />{/snippet}

<ReadyBar {app} {draft} />
<main data-screen="ready">
  <Stage>
    <!-- Results that load by themselves are on the left. On the right, nothing moves unless the user moves it. -->
    <Split name="project and plan" size={57}>
      {#snippet first()}
        {#if item?.script}
          <!-- The scan keeps its room, so that the editor stays where it is while the user types. -->
          <Split name="scan and editor" direction="vertical" size={32} first={about}>
            {#snippet second()}<WithRerunOffer {item}>
                {#if item?.script}<ScriptEditor {item} script={item.script} />{/if}
              </WithRerunOffer>{/snippet}
          </Split>
        {:else}
          <Split
            name="scan and source"
            direction="vertical"
            size={45}
            first={about}
            firstRoom={hasFindings ? "share" : "content"}
          >
            {#snippet second()}
              <WithRerunOffer {item}>
                <SourceView {draft}>
                  {#snippet actions()}<EditCopyButton {app} /><EnlargeButton name="Source" />{/snippet}
                </SourceView>
              </WithRerunOffer>
            {/snippet}
          </Split>
        {/if}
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
