<!-- The clock that every view shares, and what they are all narrowed to. -->
<script lang="ts">
  import ChartNoAxesGantt from "@lucide/svelte/icons/chart-no-axes-gantt";
  import type { Run } from "../../state/run.svelte";
  import { duration } from "../../text";
  import Search from "./Search.svelte";
  import Strip from "./Strip.svelte";

  let { run }: { run: Run } = $props();
  const { bench } = $derived(run);
  const inFront = $derived(bench.front === "timeline");
</script>

<section class="card" aria-label="Time and selection">
  <Search {run} />
  <Strip {run} />
  <span class="span muted small">{duration(run.lens.spanMs)}</span>
  {#if !run.report && run.phase !== "reading"}
    <button
      class="button"
      aria-pressed={inFront}
      title="Every event in order, beside the process tree"
      onclick={() => (bench.front = inFront ? "panels" : "timeline")}
    >
      <ChartNoAxesGantt size={16} />Timeline
    </button>
  {/if}
</section>

<style>
  section {
    display: flex;
    flex: none;
    align-items: center;
    gap: 12px;
    padding: 4px;
  }
  .span {
    flex: none;
    min-width: 48px;
    margin-left: -6px;
    font-variant-numeric: tabular-nums;
  }
  .button {
    height: 30px;
    padding: 0 10px;
    border-color: var(--line);
  }
  .button[aria-pressed="true"] {
    border-color: var(--accent);
    background: var(--accent-soft);
    color: var(--accent);
  }
</style>
