<!-- Under the bar of a run that has ended: its views, and what can be done with it. -->
<script lang="ts">
  import CornerDownRight from "@lucide/svelte/icons/corner-down-right";
  import Export from "../history/Export.svelte";
  import Onward from "../history/Onward.svelte";
  import type { ExportFormat, Problem, Report } from "../model";
  import { exportRun } from "../shell";
  import type { Desk } from "../state/desk.svelte";
  import type { Run } from "../state/run.svelte";
  import { date } from "../stored/words";
  import { inert, number } from "../text";

  let { desk, run, report }: { desk: Desk; run: Run; report: Report } = $props();
  const { bench } = $derived(run);
  const { id, from, outcome } = $derived(report);
  const total = $derived(run.account?.totalChanges ?? null);
  let exported = $state<string | null>(null);

  async function save(format: ExportFormat) {
    exported = run.trouble = null;
    try {
      exported = await exportRun(id, format);
    } catch (problem) {
      run.trouble = problem as Problem;
    }
  }
</script>

<nav aria-label="This run">
  <button class="view" aria-current={bench.front === "panels"} onclick={() => (bench.front = "panels")}>
    Verdict
  </button>
  <button class="view" aria-current={bench.front === "timeline"} onclick={() => (bench.front = "timeline")}>
    Timeline
  </button>
  <button class="view" aria-current={bench.front === "changes"} onclick={() => (bench.front = "changes")}>
    <span>Changes</span>{#if total !== null}<span class="chip" data-tone="plain">
        {number(total)}
      </span>{/if}
  </button>
  <p class="date muted small clip">{date(report.started_at_ms)}</p>
  <Onward {desk} {id} {outcome} />
  <Export onpick={save} />
  <div class="small" role="status">
    {#if from}
      <button class="link" onclick={() => desk.browse(from)}>
        <CornerDownRight size={14} />Went on from {from}
      </button>
    {/if}
    {#if exported}<p class="muted clip">Exported to {inert(exported)}</p>{/if}
  </div>
</nav>

<style>
  nav,
  .view {
    display: flex;
    flex: none;
    align-items: center;
    gap: 8px;
    white-space: nowrap;
  }
  nav {
    flex-wrap: wrap;
    gap: 0 2px;
    padding: 0 12px;
    border-bottom: 1px solid var(--line);
    background: var(--card);
  }
  nav :global(.button) {
    height: 30px;
    padding: 0 10px;
    border-color: transparent;
  }
  .view {
    height: 39px;
    padding: 0 10px;
    color: var(--muted);
    font-weight: var(--bold);
    outline-offset: -3px;
  }
  .view[aria-current="true"] {
    color: var(--accent);
    box-shadow: inset 0 -2px var(--accent);
  }
  p {
    flex: 1;
    margin-right: 6px;
    text-align: right;
  }
  div {
    display: flex;
    flex-basis: 100%;
    min-width: 0;
    padding-left: 10px;
    line-height: 26px;
  }
  @container screen (max-width: 1000px) {
    nav :global(.button svg) {
      display: none;
    }
    .date {
      visibility: hidden;
    }
  }
</style>
