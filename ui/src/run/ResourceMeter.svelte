<!-- One resource: its history, and how much of its limit is used. -->
<script lang="ts">
  import type { Sample } from "../model";
  import type { TimedSample } from "../record/samples";
  import type { Run } from "../state/run.svelte";
  import Chart from "./Chart.svelte";

  type Props = {
    title: string;
    points: TimedSample[];
    run: Run;
    field: keyof Sample;
    format: (value: number) => string;
    /** The smallest scale of the chart, so that a tiny amount looks tiny. */
    minScale: number;
    used?: number;
    limit?: number;
    note?: string;
  };
  let { title, points, run, field, format, minScale, used = 0, limit, note }: Props = $props();
  const share = $derived(limit ? Math.min(1, used / limit) : 0);
  const peak = $derived(points.reduce((most, point) => Math.max(most, point[field]), 1));
  // The scale doubles as needed, up to the limit: against the limit alone most lines would lie flat.
  const top = $derived(
    Math.max(
      peak,
      Math.min(
        limit ?? Infinity,
        minScale * 2 ** Math.max(0, Math.ceil(Math.log2((peak * 1.15) / minScale))),
      ),
    ),
  );
</script>

<section class="card" aria-label={title} data-tone={share > 0.85 ? "alert" : "accent"}>
  <h2 class="small clip">{title} <span class="muted">{note}</span></h2>
  <p class="small">
    <strong>{format(used)}</strong>
    {#if limit}<span class="muted">of {format(limit)}</span>{/if}
  </p>
  <Chart {points} {run} {field} {top} label={top === limit ? `limit: ${format(top)}` : format(top)} />
  {#if limit || run.record.steps.begun.length < 2}<div
      class="bar"
      role="meter"
      aria-label="Share of the limit"
      aria-valuenow={Math.round(share * 100)}
    >
      <div style:width="{share * 100}%"></div>
    </div>{/if}
</section>

<style>
  section {
    display: grid;
    grid-template: auto minmax(0, 1fr) / minmax(0, 1fr) auto;
    gap: 2px 8px;
    padding: 5px 10px 7px;
    font-variant-numeric: tabular-nums;
  }
  h2 span {
    font-weight: 400;
  }
  strong {
    font-weight: var(--bold);
  }
  .bar {
    grid-column: 1 / -1;
    height: 4px;
    overflow: hidden;
    border-radius: var(--radius-mark);
    background: var(--line);
  }
  .bar div {
    height: 100%;
    background: var(--tone);
  }
</style>
