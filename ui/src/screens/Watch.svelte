<!-- Running and Done: everything about one run, together. -->
<script lang="ts">
  import AttemptsPanel from "../run/AttemptsPanel.svelte";
  import ChangesPanel from "../run/ChangesPanel.svelte";
  import NetworkPanel from "../run/network/NetworkPanel.svelte";
  import Prompts from "../run/network/Prompts.svelte";
  import Notices from "../run/Notices.svelte";
  import ProcessesPanel from "../run/ProcessesPanel.svelte";
  import Resources from "../run/Resources.svelte";
  import RunBar from "../run/RunBar.svelte";
  import Summary from "../run/Summary.svelte";
  import SyscallsPanel from "../run/SyscallsPanel.svelte";
  import Tabs from "../run/Tabs.svelte";
  import TerminalPanel from "../run/TerminalPanel.svelte";
  import type { Stream } from "../record/record";
  import type { Desk } from "../state/desk.svelte";
  import type { Run } from "../state/run.svelte";
  import { View } from "../state/view.svelte";

  let { desk, run }: { desk: Desk; run: Run } = $props();
  const views = { files: new View(), network: new View(), syscalls: new View() };
  const processes = new View();
  let tab = $state<"Summary" | "Activity">("Summary");

  // The end of the run must not snatch away a list that is being read.
  $effect(() => {
    if (!run.report) tab = Object.values(views).some(({ large }) => large) ? "Activity" : "Summary";
  });

  function reveal(stream: Stream, look: Partial<View>) {
    for (const view of Object.values(views)) view.shrink();
    Object.assign(views[stream], { large: true, counted: false, notableOnly: false, only: null }, look);
    tab = "Activity";
  }

  function onprocess(id: number) {
    processes.text = "";
    processes.select(id);
  }
</script>

<RunBar {desk} {run} />
<main data-screen={run.phase}>
  <Notices {desk} {run} />
  <div class="columns">
    <!-- Before the terminal, which keeps Tab for itself, so that the keyboard can get here. -->
    <Prompts {run} />
    <div class="column left">
      <TerminalPanel {run} />
      <ProcessesPanel {run} view={processes} />
      <ChangesPanel {run} />
    </div>
    <div class="right">
      {#if run.report}<Tabs names={["Summary", "Activity"]} bind:chosen={tab} />{/if}
      {#if run.report && tab === "Summary"}
        <Summary {run} report={run.report} onreveal={reveal} />
      {:else}
        <div class="column streams">
          <AttemptsPanel {run} stream="files" view={views.files} {onprocess} />
          <NetworkPanel {run} view={views.network} {onprocess} />
          <SyscallsPanel {run} view={views.syscalls} {onprocess} />
        </div>
      {/if}
    </div>
  </div>
  <Resources {run} />
</main>

<style>
  main,
  .right {
    display: flex;
    flex: 1;
    flex-direction: column;
    gap: var(--gap);
    min-height: 0;
  }
  main {
    padding: var(--gap);
  }
  .columns {
    display: grid;
    flex: 1;
    grid-template: auto minmax(0, 1fr) / minmax(0, 4fr) minmax(0, 3fr);
    column-gap: var(--gap);
    min-height: 0;
  }
  .column {
    position: relative;
    display: grid;
    flex: 1;
    gap: var(--gap);
    min-height: 0;
  }
  .right {
    grid-area: 2 / 2;
  }
  .left {
    grid-area: 1 / 1 / 3;
    grid-template: minmax(0, 8fr) minmax(0, 5fr) / minmax(0, 1fr) minmax(0, 1fr);
  }
  .streams {
    grid-template: minmax(38px, 9fr) minmax(38px, 10fr) minmax(38px, 5fr) / minmax(0, 1fr);
  }
  .column:has(:global(.large)) > :global(:not(.large)) {
    visibility: hidden;
  }
</style>
