<!-- Links from an event to its process, its place in the timeline and its line of code. -->
<script lang="ts">
  import ChartNoAxesGantt from "@lucide/svelte/icons/chart-no-axes-gantt";
  import ListTree from "@lucide/svelte/icons/list-tree";
  import SourceLink from "../findings/SourceLink.svelte";
  import type { EventLine } from "../model";
  import type { Run } from "../state/run.svelte";
  import { inert } from "../text";

  let { run, line }: { run: Run; line: EventLine } = $props();
  const { process, who, event } = $derived(line);
  const { layout } = $derived(run);
</script>

<p>
  {#if process !== null}
    <button class="link" title="Show the process" onclick={() => layout.showProcess(process)}>
      <ListTree size={14} /><span class="wrap"><bdi>{inert(who)}</bdi>, process {event.pid}</span>
    </button>
  {:else}
    <span class="muted">{event.pid > 1 ? `Process ${event.pid}.` : "The process is not known."}</span>
  {/if}
  {#if layout.front !== "timeline"}
    <button
      class="link"
      onclick={() => layout.open("events", { selected: event.seq, routine: event.routine !== undefined })}
    >
      <ChartNoAxesGantt size={14} />What came before and after
    </button>
  {/if}
</p>
{#if event.source}<SourceLink subject={run.request.subject} at={event.source} />{/if}

<style>
  p {
    display: flex;
    flex-wrap: wrap;
    gap: 4px 18px;
  }
</style>
