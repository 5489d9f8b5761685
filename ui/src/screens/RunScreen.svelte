<!-- The screen of a running or finished run. -->
<script lang="ts">
  import Split from "../components/Split.svelte";
  import Stage from "../components/Stage.svelte";
  import Prompts from "../run/network/Prompts.svelte";
  import Notices from "../run/Notices.svelte";
  import RunBar from "../run/RunBar.svelte";
  import RunViews from "../run/RunViews.svelte";
  import ViewBar from "../run/ViewBar.svelte";
  import WithRerunOffer from "../script/WithRerunOffer.svelte";
  import ScriptEditor from "../script/ScriptEditor.svelte";
  import type { AppState } from "../state/app.svelte";
  import { enlarged } from "../state/enlarged.svelte";
  import type { Run } from "../state/run.svelte";

  let { app, run }: { app: AppState; run: Run } = $props();
  const { layout } = $derived(run);
  const item = $derived(app.current);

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

  /** Ctrl-Enter, before the terminal can take it. It stops a live run only where there is changed code to expect. */
  function onkeydowncapture(event: KeyboardEvent) {
    if (!event.ctrlKey || event.key !== "Enter" || !item?.draft) return;
    if (item.live && !item.script && !item.saves?.saved) return;
    event.preventDefault();
    event.stopPropagation();
    if (!event.repeat) void item.again();
  }
</script>

<svelte:document bind:visibilityState={visibility} />
<svelte:window
  {onkeydowncapture}
  onkeydown={(event) => event.key === "Escape" && !event.defaultPrevented && layout.back()}
/>

<RunBar {app} {run} />
<ViewBar {run} />
<main data-screen={run.phase}>
  <Notices {app} {run} />
  <!-- The prompts come before the terminal, which keeps Tab for itself, so that the keyboard can reach them. -->
  <Prompts {run} />
  <Stage>
    <Split name="editor and run" size={38} firstRoom={item?.script ? "share" : "none"}>
      {#snippet first()}{#if item?.script}<ScriptEditor {item} script={item.script} />{/if}{/snippet}
      {#snippet second()}
        <WithRerunOffer {item}><RunViews {app} {run} /></WithRerunOffer>
      {/snippet}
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
