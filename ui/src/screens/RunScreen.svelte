<!-- The screen of a running or finished run. At the end the verdict comes first, beside its evidence. -->
<script lang="ts">
  import Tabs from "../components/Tabs.svelte";
  import ActivityColumn from "../run/ActivityColumn.svelte";
  import FinishedRunBar from "../run/FinishedRunBar.svelte";
  import PanelOverlay from "../run/PanelOverlay.svelte";
  import Prompts from "../run/network/Prompts.svelte";
  import Notices from "../run/Notices.svelte";
  import OutputColumn from "../run/OutputColumn.svelte";
  import Resources from "../run/Resources.svelte";
  import RunBar from "../run/RunBar.svelte";
  import StepStrip from "../run/StepStrip.svelte";
  import TimeBar from "../run/timeline/TimeBar.svelte";
  import Summary from "../run/verdict/Summary.svelte";
  import { TABS } from "../state/run-layout.svelte";
  import type { AppState } from "../state/app.svelte";
  import type { Run } from "../state/run.svelte";

  let { app, run }: { app: AppState; run: Run } = $props();
  const { layout, report } = $derived(run);
  const behind = (tab: typeof layout.tab) => !!report && layout.tab !== tab;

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
</script>

<svelte:document bind:visibilityState={visibility} />
<svelte:window onkeydown={(event) => event.key === "Escape" && !event.defaultPrevented && layout.back()} />

<RunBar {app} {run} />
{#if report}<FinishedRunBar {app} {run} {report} />{/if}
<main data-screen={run.phase}>
  <StepStrip {run} />
  <Notices {app} {run} />
  {#if layout.front === "panels" || layout.front === "timeline"}<TimeBar {run} />{/if}
  <div class={["panes", { judged: report, covered: layout.front !== "panels" || run.phase === "reading" }]}>
    <PanelOverlay {run} />
    {#if report}
      <div style:grid-area="summary"><Summary {app} {run} {report} /></div>
      <Tabs names={TABS} bind:chosen={layout.tab} />
    {/if}
    <!-- The prompts come before the terminal, which keeps Tab for itself, so that the keyboard can reach them. -->
    {#if layout.front !== "timeline"}<Prompts {run} />{/if}
    <div class={["pane output", { behind: behind("Output") }]}><OutputColumn {run} /></div>
    <div class={["pane activity", { behind: behind("Activity") }]}><ActivityColumn {run} /></div>
    <div class={["pane resources", { behind: behind("Resources") }]}><Resources {run} tall={!!report} /></div>
  </div>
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
  .panes {
    position: relative;
    display: grid;
    flex: 1;
    grid-template:
      "output prompts" auto
      "output activity" minmax(0, 1fr)
      "resources resources" auto / minmax(0, 4fr) minmax(0, 3fr);
    column-gap: var(--gap);
    min-height: 0;
  }
  .panes > div {
    display: grid;
    grid-template: minmax(0, 1fr) / minmax(0, 1fr);
  }
  .output {
    grid-area: output;
  }
  .activity {
    grid-area: activity;
  }
  .resources {
    grid-area: resources;
    margin-top: var(--gap);
  }
  .judged {
    grid-template: "summary tabs" auto "summary pane" minmax(0, 1fr) / minmax(0, 1fr) minmax(0, 1fr);
    row-gap: var(--gap);
  }
  .judged .pane {
    grid-area: pane;
    margin: 0;
  }
  /* A hidden pane keeps its size, so that the terminal and the lists keep their scroll positions. */
  .behind,
  .covered,
  .pane :global(.column:has(.large) > :not(.large)) {
    visibility: hidden;
  }
</style>
