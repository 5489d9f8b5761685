<script lang="ts">
  import Enlargeable from "../components/Enlargeable.svelte";
  import EnlargeButton from "../components/EnlargeButton.svelte";
  import type { Run } from "../state/run.svelte";
  import { duration, number, size } from "../text";
  import ResourceMeter from "./ResourceMeter.svelte";

  let { run, tall = false }: { run: Run; tall?: boolean } = $props();
  const points = $derived(run.record.samples.points.slice());
  const now = $derived(points.at(-1));
  const usage = $derived(run.report?.usage);
  const part = $derived(run.timeline.period && run.record.samples.during(...run.timeline.period));
  const steps = $derived(run.record.steps.begun);
  // A report's totals are over all steps, and no one step's limits apply to them.
  const limits = $derived(usage && steps.length > 1 ? undefined : run.activeSandbox?.profile.limits);
</script>

<div class="box">
  <Enlargeable>
    <div class={["meters", { tall }]}>
      <ResourceMeter
        title="CPU time"
        {points}
        {run}
        field="cpu_ms"
        format={duration}
        minScale={1000}
        used={part?.cpu_ms ?? usage?.cpu_ms ?? now?.cpu_ms}
        limit={limits && (run.record.state?.cpu_limit_ms ?? limits.cpu_ms)}
        note={part ? "then" : now && !usage ? `${Math.round(now.cpu_percent)}% now` : ""}
      />
      <ResourceMeter
        title="Memory"
        {points}
        {run}
        field="memory_bytes"
        format={size}
        minScale={2 ** 24}
        used={part?.memory_bytes ?? usage?.peak_memory_bytes ?? now?.memory_bytes}
        limit={limits?.memory_bytes}
        note={part ? "peak then" : usage ? "peak" : ""}
      />
      <ResourceMeter
        title="Processes and threads"
        {points}
        {run}
        field="processes"
        format={number}
        minScale={8}
        used={part?.processes ?? usage?.peak_processes ?? now?.processes}
        limit={limits?.processes}
        note={part ? "peak then" : usage ? "peak" : ""}
      />
      <ResourceMeter
        title="Disk"
        {points}
        {run}
        field="disk_bytes"
        format={size}
        minScale={2 ** 20}
        used={part?.disk_bytes ?? usage?.disk_bytes ?? now?.disk_bytes}
        limit={limits?.disk_bytes}
        note={part ? "peak then" : ""}
      />
      <EnlargeButton name="Resources" />
    </div>
  </Enlargeable>
</div>

<style>
  .box {
    flex: none;
    min-height: 0;
  }
  .meters {
    display: grid;
    grid-template-columns: repeat(4, minmax(0, 1fr)) auto;
    gap: var(--gap);
  }
  .tall,
  .box :global(.enlarged > *) {
    --chart: auto;
    grid-template: repeat(4, minmax(0, 1fr)) / minmax(0, 1fr) auto;
    grid-auto-flow: column;
  }
  .meters > :global(button) {
    margin-left: -4px;
  }
</style>
