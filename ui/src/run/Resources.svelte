<script lang="ts">
  import type { Run } from "../state/run.svelte";
  import { duration, number, size } from "../text";
  import Meter from "./Meter.svelte";

  let { run }: { run: Run } = $props();
  const points = $derived(run.record.samples.points.slice());
  const now = $derived(points.at(-1));
  const usage = $derived(run.report?.usage);
  const limits = $derived(run.info?.profile.limits);
</script>

<div>
  <Meter
    title="CPU time"
    {points}
    field="cpu_ms"
    show={duration}
    least={1000}
    used={usage?.cpu_ms ?? now?.cpu_ms}
    limit={run.record.state?.cpu_limit_ms ?? limits?.cpu_ms}
    aside={now && !usage ? `${Math.round(now.cpu_percent)}% now` : ""}
  />
  <Meter
    title="Memory"
    {points}
    field="memory_bytes"
    show={size}
    least={2 ** 24}
    used={usage?.peak_memory_bytes ?? now?.memory_bytes}
    limit={limits?.memory_bytes}
    aside={usage ? "peak" : ""}
  />
  <Meter
    title="Processes and threads"
    {points}
    field="processes"
    show={number}
    least={8}
    used={usage?.peak_processes ?? now?.processes}
    limit={limits?.processes}
    aside={usage ? "peak" : ""}
  />
  <Meter
    title="Disk"
    {points}
    field="disk_bytes"
    show={size}
    least={2 ** 20}
    used={usage?.disk_bytes ?? now?.disk_bytes}
    limit={limits?.disk_bytes}
  />
</div>

<style>
  div {
    display: grid;
    grid-template-columns: repeat(4, minmax(0, 1fr));
    gap: var(--gap);
  }
</style>
