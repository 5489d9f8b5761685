<script lang="ts">
  import Cpu from "@lucide/svelte/icons/cpu";
  import FileSearch from "@lucide/svelte/icons/file-search";
  import Globe from "@lucide/svelte/icons/globe";
  import Enlargeable from "../components/Enlargeable.svelte";
  import Split from "../components/Split.svelte";
  import { roomFor, type ListView } from "../state/list-view.svelte";
  import type { Run } from "../state/run.svelte";
  import Column from "./Column.svelte";
  import ListPanel from "./ListPanel.svelte";
  import LiveFindings from "./LiveFindings.svelte";
  import ResultChips from "./ResultChips.svelte";

  let { run }: { run: Run } = $props();
  const { files, network, syscalls } = $derived(run.layout.views);
  const none = (what: string, { page }: ListView) =>
    `No ${what} seen${page.ranks.routine ? " beyond the routine" : ""}${run.phase === "done" ? "" : " so far"}.`;
</script>

{#snippet filesPanel()}
  <ListPanel {run} title="File access" icon={FileSearch} view={files} empty={none("file access", files)}>
    {#snippet chips()}<ResultChips view={files} />{/snippet}
  </ListPanel>
{/snippet}

{#snippet networkPanel()}
  <ListPanel
    {run}
    title="Network"
    icon={Globe}
    view={network}
    empty={none("look-up or connection", network)}
    onpress={(line) => line.line === "host" && network.fold(line.name)}
  >
    {#snippet chips()}<ResultChips view={network} />{/snippet}
  </ListPanel>
{/snippet}

{#snippet callsPanel()}
  <ListPanel
    {run}
    title="System calls"
    icon={Cpu}
    view={syscalls}
    empty={none(run.request.trace_all ? "call" : "refused call", syscalls)}
    tail={!syscalls.counted}
  >
    {#snippet chips()}
      {#if !syscalls.counted}<ResultChips view={syscalls} />{/if}
      {#if run.request.trace_all}
        <button
          class="chip"
          data-tone="accent"
          aria-pressed={syscalls.counted}
          onclick={() => Object.assign(syscalls, { counted: !syscalls.counted, only: null, selected: null })}
        >
          by name
        </button>
      {/if}
    {/snippet}
  </ListPanel>
{/snippet}

<Column views={[files, network, syscalls]}>
  {#if !run.report && run.record.findings.list.length > 0}
    <div><Enlargeable><LiveFindings {run} /></Enlargeable></div>
  {/if}
  <Split
    name="files and other activity"
    direction="vertical"
    size={35}
    first={filesPanel}
    firstRoom={roomFor(files)}
    secondRoom={roomFor(network, syscalls)}
  >
    {#snippet second()}
      <Split
        name="network and system calls"
        direction="vertical"
        size={50}
        first={networkPanel}
        second={callsPanel}
        firstRoom={roomFor(network)}
        secondRoom={roomFor(syscalls)}
      />
    {/snippet}
  </Split>
</Column>
