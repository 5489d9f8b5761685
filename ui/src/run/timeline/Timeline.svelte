<!-- The timeline: every event in order, beside the process tree. -->
<script lang="ts">
  import ChartNoAxesGantt from "@lucide/svelte/icons/chart-no-axes-gantt";
  import ListPanel from "../ListPanel.svelte";
  import type { Run } from "../../state/run.svelte";
  import Split from "../../components/Split.svelte";
  import ProcessesPanel from "../ProcessesPanel.svelte";
  import ResultChips from "../ResultChips.svelte";
  import Resources from "../Resources.svelte";
  import EventRow from "./EventRow.svelte";

  let { run }: { run: Run } = $props();
  const view = $derived(run.layout.views.events);
</script>

<div class="timeline">
  <Split name="process tree and events" size={32}>
    {#snippet first()}
      <ProcessesPanel {run} view={run.layout.processTree} title="Process tree" fixed />
    {/snippet}
    {#snippet second()}
      <ListPanel
        {run}
        title="Events"
        icon={ChartNoAxesGantt}
        {view}
        fixed
        tail={run.phase !== "done"}
        empty="Nothing seen."
      >
        {#snippet chips()}<ResultChips {view} />{/snippet}
        {#snippet row(line)}
          {#if line.line === "event"}<EventRow {line} home={run.info?.home ?? ""} />{/if}
        {/snippet}
      </ListPanel>
    {/snippet}
  </Split>
</div>
<div class="charts"><Resources {run} /></div>

<style>
  .timeline {
    flex: 1;
    min-height: 0;
  }
  @media (max-height: 720px) {
    .charts {
      display: none;
    }
  }
</style>
