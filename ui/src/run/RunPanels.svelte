<!-- A run's panels. Output and activity lie side by side until the verdict comes, and then take turns beside it. -->
<script lang="ts">
  import Split from "../components/Split.svelte";
  import Tabs from "../components/Tabs.svelte";
  import type { AppState } from "../state/app.svelte";
  import { TABS } from "../state/run-layout.svelte";
  import type { Run } from "../state/run.svelte";
  import ActivityColumn from "./ActivityColumn.svelte";
  import OutputColumn from "./OutputColumn.svelte";
  import Resources from "./Resources.svelte";
  import Summary from "./verdict/Summary.svelte";

  /** Below this width, as beside an editor, two columns would be too narrow to read. */
  const TWO_COLUMNS = 780;
  /** Below this height, as under a question in a small window, the lists need the room of the charts. */
  const ROOM_FOR_CHARTS = 420;

  let { app, run }: { app: AppState; run: Run } = $props();
  const { layout, report } = $derived(run);
  let width = $state(TWO_COLUMNS);
  let height = $state(ROOM_FOR_CHARTS);
  const isNarrow = $derived(width < TWO_COLUMNS);
  const hasTabs = $derived(!!report || isNarrow);
  const roomOf = (tab: typeof layout.tab) => (hasTabs && layout.tab !== tab ? "behind" : "share");
</script>

<div class="panels" bind:clientWidth={width} bind:clientHeight={height}>
  <Split
    name="verdict and evidence"
    direction={isNarrow ? "vertical" : "horizontal"}
    size={isNarrow ? 30 : 47}
    firstRoom={report ? "share" : "none"}
  >
    {#snippet first()}
      {#if report}<Summary {app} {run} {report} />{/if}
    {/snippet}
    {#snippet second()}
      <div class="evidence">
        {#if hasTabs}<Tabs names={TABS} bind:chosen={layout.tab} />{/if}
        <div class="columns">
          <Split
            name="output and activity"
            size={57}
            firstRoom={roomOf("Output")}
            secondRoom={roomOf("Activity")}
          >
            {#snippet first()}<OutputColumn {run} />{/snippet}
            {#snippet second()}<ActivityColumn {run} />{/snippet}
          </Split>
          {#if hasTabs && layout.tab === "Resources"}<Resources {run} tall />{/if}
        </div>
        {#if !hasTabs && height >= ROOM_FOR_CHARTS}<Resources {run} />{/if}
      </div>
    {/snippet}
  </Split>
</div>

<style>
  .panels,
  .columns {
    flex: 1;
    min-height: 0;
  }
  .columns {
    display: grid;
    grid-template: minmax(0, 1fr) / minmax(0, 1fr);
  }
  .columns > :global(*) {
    grid-area: 1 / 1;
  }
  .evidence {
    display: flex;
    flex-direction: column;
    gap: var(--gap);
  }
</style>
