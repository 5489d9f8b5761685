<!-- A run's views, beside the search box and histogram that filter them. -->
<script lang="ts">
  import { VERDICT_STYLES } from "../findings/verdict-styles";
  import { hasCode } from "../record/code";
  import type { Run } from "../state/run.svelte";
  import { duration, number } from "../text";
  import Histogram from "./timeline/Histogram.svelte";
  import Search from "./timeline/Search.svelte";

  let { run }: { run: Run } = $props();
  const { layout, report } = $derived(run);
  const total = $derived(run.totals?.totalChanges ?? null);
  /** A run can end while another view is in front, so its tab shows a verdict that warns. */
  const warning = $derived(
    report?.verdict === "dangerous" || report?.verdict === "suspicious"
      ? VERDICT_STYLES[report.verdict]
      : null,
  );
</script>

{#snippet view(front: typeof layout.front, name: string, count: number | null = null)}
  <button
    aria-current={layout.front === front}
    disabled={run.id === undefined || run.phase === "reading"}
    onclick={() => (layout.front = front)}
  >
    <span>{name}</span>{#if count !== null}<span class="chip" data-tone="plain">{number(count)}</span>{/if}
    {#if front === "panels" && warning}
      <span class="chip" data-tone={warning.tone} role="img" aria-label={warning.word} title={warning.word}>
        <warning.Icon size={12} strokeWidth={2.3} />
      </span>
    {/if}
  </button>
{/snippet}

<div>
  <nav aria-label="This run">
    {@render view("panels", run.phase === "done" || run.phase === "reading" ? "Verdict" : "Live")}
    {@render view("timeline", "Timeline")}
    {@render view("source", "Source")}
    {#if report && hasCode(report.code)}{@render view("code", "Capabilities")}{/if}
    {#if report}{@render view("changes", "Changes", total)}{/if}
  </nav>
  {#if layout.front === "panels" || layout.front === "timeline"}
    <section aria-label="Time and selection">
      <Search {run} />
      <Histogram {run} />
      <span class="span muted small">{duration(run.timeline.spanMs)}</span>
    </section>
  {/if}
</div>

<style>
  div,
  nav,
  section,
  button {
    display: flex;
    flex: none;
    align-items: center;
    white-space: nowrap;
  }
  div {
    gap: 12px;
    padding: 0 var(--gap);
    border-bottom: 1px solid var(--line);
    background: var(--card);
  }
  button {
    gap: 6px;
    height: 38px;
    padding: 0 8px;
    color: var(--muted);
    font-weight: var(--bold);
    outline-offset: -3px;
  }
  [aria-current="true"] {
    color: var(--accent);
    box-shadow: inset 0 -2px var(--accent);
  }
  .chip {
    padding: 0 7px;
  }
  section {
    flex: 1;
    gap: 10px;
    min-width: 0;
  }
  .span {
    min-width: 40px;
    margin-left: -4px;
    font-variant-numeric: tabular-nums;
  }
</style>
