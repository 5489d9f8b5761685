<!-- The events that one line caused. Each leads to its row in the timeline. -->
<script lang="ts">
  import type { LineEvents, RunEvent } from "../model";
  import EventRow from "../run/timeline/EventRow.svelte";
  import type { Run } from "../state/run.svelte";
  import { count, number } from "../text";

  let { run, path, events }: { run: Run; path: string; events: LineEvents } = $props();
  const { layout } = $derived(run);

  const show = ({ seq, routine }: RunEvent) =>
    layout.reveal("events", { selected: seq, routine: routine !== undefined });

  function showAll() {
    layout.reveal("events", { selected: null, routine: events.routine > 0 });
    layout.selection.search = `line:^"${path}:${events.line}"$`;
  }
</script>

<ul aria-label="Events of this line">
  {#each events.events as line (line.event.seq)}
    <li>
      <button title="Show it in the timeline" onclick={() => show(line.event)}>
        <EventRow line={{ ...line, line: "event" }} home={run.info?.home ?? ""} />
        {#if line.count > 1}<span class="muted">×{number(line.count)}</span>{/if}
      </button>
    </li>
  {/each}
</ul>
{#if events.total > 1 || events.events.length === 0}
  <p>
    <button class="link" onclick={showAll}>Show its {count(events.total, "event")} in the timeline</button>
  </p>
{/if}

<style>
  li button {
    display: flex;
    align-items: center;
    gap: 8px;
    width: 100%;
    height: 24px;
    padding: 0 4px;
    overflow: hidden;
    border-radius: var(--radius-mark);
    outline-offset: -2px;
    white-space: nowrap;
  }
  li button:hover {
    background: var(--hover);
  }
</style>
