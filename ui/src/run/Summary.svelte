<!-- What was seen in a run that has ended. It is an account, never an assurance. -->
<script lang="ts">
  import type { Report } from "../model";
  import Note from "../parts/Note.svelte";
  import type { Run } from "../state/run.svelte";
  import type { Reveal } from "../state/view.svelte";
  import { count, duration, inert, number } from "../text";
  import Blocked from "./Blocked.svelte";
  import Missing from "./Missing.svelte";
  import LayerList from "./LayerList.svelte";
  import Traffic from "./network/Traffic.svelte";

  let { run, report, onreveal }: { run: Run; report: Report; onreveal: Reveal } = $props();
  const changes = $derived(
    (["added", "modified", "deleted", "renamed"] as const)
      .map((kind) => [kind, report.changes.filter(({ change }) => change === kind).length] as const)
      .flatMap(([kind, total]) => (total ? `${number(total)} ${kind}` : []))
      .join(", "),
  );
</script>

<section class="card stack" aria-label="Summary">
  <div class="stack">
    <h2 class="wrap">{inert(report.summary)}</h2>
    <p class="muted">
      Belljar watched {count(report.counts.processes, "process", "processes")} for {duration(
        report.usage.wall_ms,
      )} and does not judge what it saw. Code can act differently when real hosts answer, with other input, or later.
    </p>
    {#if report.dropped_events > 0}
      <Note
        tone="alert"
        problem={{
          message: `${count(report.dropped_events, "event")} could not be recorded.`,
          remedy: "The program did more than is shown here, so draw no conclusion from what is absent.",
        }}
      />
    {/if}
    {#each run.record.notices as problem (problem)}<Note {problem} />{/each}
  </div>
  <Traffic {run} {report} {onreveal} />
  <Blocked {run} counts={report.counts} {onreveal} />
  <Missing {run} {onreveal} />
  <div class="stack">
    <h3>File changes</h3>
    <p>
      {changes ? `${changes}, in the sandbox only.` : "No file was left changed."}
      <span class="muted">The original is as it was.</span>
    </p>
  </div>
  <LayerList layers={report.layers} />
  <p class="muted small">Run <code>{report.id}</code></p>
</section>

<style>
  section {
    flex: 1;
    gap: 18px;
    min-height: 0;
    padding: 18px;
    overflow: auto;
  }
  h2 {
    font-size: 19px;
    letter-spacing: -0.015em;
    line-height: 1.3;
  }
</style>
