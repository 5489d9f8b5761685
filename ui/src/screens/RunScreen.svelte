<!-- The screen of a running or finished run. -->
<script lang="ts">
  import Split from "../components/Split.svelte";
  import Stage from "../components/Stage.svelte";
  import Prompts from "../run/network/Prompts.svelte";
  import Notices from "../run/Notices.svelte";
  import RunBar from "../run/RunBar.svelte";
  import RunViews from "../run/RunViews.svelte";
  import ViewBar from "../run/ViewBar.svelte";
  import type { AppState } from "../state/app.svelte";
  import { enlarged } from "../state/enlarged.svelte";
  import type { Run } from "../state/run.svelte";

  let { app, run }: { app: AppState; run: Run } = $props();
  const { layout } = $derived(run);

  let visibility = $state<DocumentVisibilityState>("visible");

  $effect(() => {
    const { timeline } = run;
    timeline.visible = visibility === "visible";
    return () => (timeline.visible = false);
  });
  $effect(() => {
    void [visibility, run.id, run.filter, layout.visibleViews.map(({ request }) => request)];
    void run.timeline.refresh();
  });
  // An enlarged pane must not hide another view, or the verdict when it comes.
  $effect(() => {
    void [layout.front, run.report];
    enlarged.pane = null;
  });
</script>

<svelte:document bind:visibilityState={visibility} />
<svelte:window onkeydown={(event) => event.key === "Escape" && !event.defaultPrevented && layout.back()} />

<RunBar {app} {run} />
<ViewBar {run} />
<main data-screen={run.phase}>
  <Notices {app} {run} />
  <!-- The prompts come before the terminal, which keeps Tab for itself, so that the keyboard can reach them. -->
  <Prompts {run} />
  <Stage>
    <Split name="editor and run" size={38} firstRoom="none">
      {#snippet first()}<!-- MOUNT the script's editor here, and give it room while it is open. -->{/snippet}
      {#snippet second()}<RunViews {app} {run} />{/snippet}
    </Split>
  </Stage>
</main>

<style>
  main {
    display: flex;
    flex: 1;
    flex-direction: column;
    gap: var(--gap);
    min-height: 0;
    padding: var(--gap);
  }
</style>
