<script lang="ts">
  import "uplot/dist/uPlot.min.css";
  import { onMount, untrack } from "svelte";
  import UPlot from "uplot";
  import type { Sample } from "../model";
  import type { TimedSample } from "../record/samples";
  import type { Run } from "../state/run.svelte";
  import Brush from "./timeline/Brush.svelte";

  type Props = { points: TimedSample[]; run: Run; field: keyof Sample; top: number; label: string };
  let { points, run, field, top, label }: Props = $props();
  let element: HTMLElement;
  let width = $state(0);
  let height = $state(0);
  let plot = $state.raw<UPlot>();
  const latest = $derived(points.at(-1));
  const span = $derived(run.timeline.spanMs);

  onMount(() => {
    const colour = (name: string) => () => getComputedStyle(element).getPropertyValue(name);
    const chart = new UPlot(
      {
        width,
        height,
        padding: [1, 0, 1, 0],
        legend: { show: false },
        cursor: { show: false },
        axes: [{ show: false }, { show: false }],
        scales: {
          x: { time: false, range: () => [0, span] },
          y: { range: () => [0, top] },
        },
        series: [
          {},
          { stroke: colour("--tone"), fill: colour("--tone-soft"), width: 1.5, points: { show: false } },
        ],
      },
      [[], []],
      element,
    );
    plot = chart;
    const theme = matchMedia("(prefers-color-scheme: dark)");
    theme.onchange = () => chart.redraw();
    return () => {
      theme.onchange = null;
      chart.destroy();
    };
  });

  $effect(() => plot?.setSize({ width, height }));
  $effect(() => {
    // Redrawn for a new sample or scale, not for every batch of events.
    if (!latest || !top || !span) return;
    const all = untrack(() => points);
    plot?.setData([all.map(({ time_ms }) => time_ms), all.map((point) => point[field])]);
  });
</script>

<div class="chart" aria-hidden="true" bind:clientWidth={width} bind:clientHeight={height}>
  <div bind:this={element}></div>
  <Brush {run} />
  <span class="muted">{label}</span>
</div>

<style>
  .chart {
    position: relative;
    grid-column: 1 / -1;
    height: var(--chart, clamp(16px, 8vh - 30px, 80px));
    overflow: hidden;
    border-top: 1px dashed var(--line);
  }
  .chart div {
    position: absolute;
  }
  span {
    position: absolute;
    top: 0;
    left: 0;
    padding-right: 3px;
    background: var(--card);
    font-size: var(--tiny);
    pointer-events: none;
  }
</style>
