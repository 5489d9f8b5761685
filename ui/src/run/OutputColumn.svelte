<script lang="ts">
  import type { Run } from "../state/run.svelte";
  import ChangesPanel from "./ChangesPanel.svelte";
  import ProcessesPanel from "./ProcessesPanel.svelte";
  import TerminalPanel from "./TerminalPanel.svelte";

  let { run }: { run: Run } = $props();
</script>

<div class={["column", { narrow: run.report }]}>
  <TerminalPanel {run} />
  <ProcessesPanel {run} view={run.bench.views.processes} />
  <ChangesPanel {run} view={run.bench.views.changes} />
</div>

<style>
  div {
    position: relative;
    display: grid;
    grid-template: minmax(0, 8fr) minmax(0, 5fr) / minmax(0, 1fr) minmax(0, 1fr);
    gap: var(--gap);
  }
  .narrow {
    grid-template: minmax(0, 9fr) minmax(0, 6fr) minmax(0, 4fr) / minmax(0, 1fr);
  }
</style>
