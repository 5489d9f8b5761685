<!-- Running and Done: everything about one run, together. At the end the verdict comes first, beside its evidence. -->
<script lang="ts">
  import Tabs from "../parts/Tabs.svelte";
  import ActivityColumn from "../run/ActivityColumn.svelte";
  import AfterBar from "../run/AfterBar.svelte";
  import Cover from "../run/Cover.svelte";
  import Prompts from "../run/network/Prompts.svelte";
  import Notices from "../run/Notices.svelte";
  import OutputColumn from "../run/OutputColumn.svelte";
  import Resources from "../run/Resources.svelte";
  import RunBar from "../run/RunBar.svelte";
  import StepStrip from "../run/StepStrip.svelte";
  import TimeBar from "../run/timeline/TimeBar.svelte";
  import Summary from "../run/verdict/Summary.svelte";
  import { TABS } from "../state/bench.svelte";
  import type { Desk } from "../state/desk.svelte";
  import type { Run } from "../state/run.svelte";

  let { desk, run }: { desk: Desk; run: Run } = $props();
  const { bench, report } = $derived(run);
  const behind = (tab: typeof bench.tab) => !!report && bench.tab !== tab;

  let visibility = $state<DocumentVisibilityState>("visible");

  $effect(() => {
    const { lens } = run;
    lens.shown = visibility === "visible";
    return () => (lens.shown = false);
  });
  $effect(() => {
    void [visibility, run.id, run.focus, bench.shown.map(({ request }) => request)];
    void run.lens.refresh();
  });
</script>

<svelte:document bind:visibilityState={visibility} />
<svelte:window onkeydown={(event) => event.key === "Escape" && !event.defaultPrevented && bench.back()} />

<RunBar {desk} {run} />
{#if report}<AfterBar {desk} {run} {report} />{/if}
<main data-screen={run.phase}>
  <StepStrip {run} />
  <Notices {desk} {run} />
  {#if bench.front !== "changes"}<TimeBar {run} />{/if}
  <div class={["panes", { judged: report, covered: bench.front !== "panels" || run.phase === "reading" }]}>
    <Cover {run} />
    {#if report}
      <div style:grid-area="summary"><Summary {desk} {run} {report} /></div>
      <Tabs names={TABS} bind:chosen={bench.tab} />
    {/if}
    <!-- Before the terminal, which keeps Tab for itself, so that the keyboard can get here. -->
    {#if bench.front !== "timeline"}<Prompts {run} />{/if}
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
  /* It keeps its size, so that the terminal and the lists keep their places. */
  .behind,
  .covered,
  .pane :global(.column:has(.large) > :not(.large)) {
    visibility: hidden;
  }
</style>
