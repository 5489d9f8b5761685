<script lang="ts">
  import FileDiff from "@lucide/svelte/icons/file-diff";
  import Split from "../components/Split.svelte";
  import { roomFor } from "../state/list-view.svelte";
  import type { Run } from "../state/run.svelte";
  import Column from "./Column.svelte";
  import ListPanel from "./ListPanel.svelte";
  import ProcessesPanel from "./ProcessesPanel.svelte";
  import StepStrip from "./StepStrip.svelte";
  import TerminalPanel from "./TerminalPanel.svelte";

  /** In a column lower than this, the lists keep only their headings, and the terminal gets the rest. */
  const LOWEST = 400;

  let { run }: { run: Run } = $props();
  const { processes, changes } = $derived(run.layout.views);
  let height = $state(LOWEST);
  const isLow = $derived(height < LOWEST && !!run.report);
</script>

<div bind:clientHeight={height}>
  <Column views={[processes, changes]}>
    {#if !run.report}<StepStrip {run} />{/if}
    <Split name="terminal and lists" direction="vertical" size={70} secondRoom={isLow ? "content" : "share"}>
      {#snippet first()}<TerminalPanel {run} />{/snippet}
      {#snippet second()}
        <Split name="processes and changes" size={50} secondRoom={isLow ? "share" : roomFor(changes)}>
          {#snippet first()}<ProcessesPanel {run} view={processes} folded={isLow} />{/snippet}
          {#snippet second()}
            <ListPanel
              {run}
              title="File changes"
              icon={FileDiff}
              view={changes}
              folded={isLow}
              tail={!run.report}
              empty={run.report ? "No file was left changed." : "No change seen so far."}
            />
          {/snippet}
        </Split>
      {/snippet}
    </Split>
  </Column>
</div>

<style>
  div {
    display: grid;
    grid-template: minmax(0, 1fr) / minmax(0, 1fr);
  }
</style>
