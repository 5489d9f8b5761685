<!-- The second bar of a finished run: its views, and what can be done with it. -->
<script lang="ts">
  import CornerDownRight from "@lucide/svelte/icons/corner-down-right";
  import ExportMenu from "../history/ExportMenu.svelte";
  import FollowUpActions from "../history/FollowUpActions.svelte";
  import type { ExportFormat, Problem, Report } from "../model";
  import { hasCode } from "../record/code";
  import { exportRun } from "../shell";
  import type { AppState } from "../state/app.svelte";
  import type { Run } from "../state/run.svelte";
  import { date } from "../stored/format";
  import { inert, number } from "../text";

  let { app, run, report }: { app: AppState; run: Run; report: Report } = $props();
  const { layout } = $derived(run);
  const { id, from, outcome } = $derived(report);
  const total = $derived(run.totals?.totalChanges ?? null);
  let exported = $state<string | null>(null);

  async function save(format: ExportFormat) {
    exported = run.controlError = null;
    try {
      exported = await exportRun(id, format);
    } catch (problem) {
      run.controlError = problem as Problem;
    }
  }
</script>

<nav aria-label="This run">
  <button class="view" aria-current={layout.front === "panels"} onclick={() => (layout.front = "panels")}>
    Verdict
  </button>
  <button class="view" aria-current={layout.front === "timeline"} onclick={() => (layout.front = "timeline")}>
    Timeline
  </button>
  {#if hasCode(report.code) || report.indicators.length > 0}
    <button class="view" aria-current={layout.front === "code"} onclick={() => (layout.front = "code")}>
      Code
    </button>
  {/if}
  <button class="view" aria-current={layout.front === "changes"} onclick={() => (layout.front = "changes")}>
    <span>Changes</span>{#if total !== null}<span class="chip" data-tone="plain">
        {number(total)}
      </span>{/if}
  </button>
  <p class="date muted small clip">{date(report.started_at_ms)}</p>
  <FollowUpActions {app} {id} {outcome} />
  <ExportMenu onpick={save} />
  <div class="small" role="status">
    {#if from}
      <button class="link" onclick={() => app.browse(from)}>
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
