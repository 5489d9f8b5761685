<script lang="ts">
  import type { Run } from "../state/run.svelte";
  import AttemptsPanel from "./AttemptsPanel.svelte";
  import LiveFindings from "./LiveFindings.svelte";
  import NetworkPanel from "./network/NetworkPanel.svelte";
  import SyscallsPanel from "./SyscallsPanel.svelte";

  let { run }: { run: Run } = $props();
  const { views } = $derived(run.bench);
  const found = $derived(!run.report && run.record.findings.list.length > 0);
  const onprocess = (selected: number) => run.bench.reveal("processes", { selected });
</script>

<div class={["column", { found }]}>
  {#if found}<LiveFindings {run} />{/if}
  <AttemptsPanel {run} stream="files" view={views.files} {onprocess} />
  <NetworkPanel {run} view={views.network} {onprocess} />
  <SyscallsPanel {run} view={views.syscalls} {onprocess} />
</div>

<style>
  div {
    position: relative;
    display: grid;
    grid-template: minmax(38px, 9fr) minmax(38px, 10fr) minmax(38px, 5fr) / minmax(0, 1fr);
    gap: var(--gap);
  }
  .found {
    grid-template-rows: fit-content(48%) minmax(38px, 9fr) minmax(38px, 10fr) minmax(38px, 3fr);
  }
</style>
