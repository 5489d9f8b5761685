<!-- The summary's observations, whether or not they led to a finding. -->
<script lang="ts">
  import MessageText from "../../components/MessageText.svelte";
  import ShowMoreList from "../../components/ShowMoreList.svelte";
  import type { Report } from "../../model";
  import type { Run } from "../../state/run.svelte";
  import { count, duration, inert, number } from "../../text";
  import TrafficSummary from "../network/TrafficSummary.svelte";
  import StepStrip from "../StepStrip.svelte";
  import CopyButton from "../../components/CopyButton.svelte";
  import BlockedAttempts from "./BlockedAttempts.svelte";
  import LayerList from "./LayerList.svelte";
  import MissingFiles from "./MissingFiles.svelte";

  let { run, report }: { run: Run; report: Report } = $props();
  const onreveal = $derived(run.layout.reveal);
  const changes = $derived(
    (["added", "modified", "deleted", "renamed"] as const)
      .map((kind, index) => [kind, run.totals?.changed[index]] as const)
      .flatMap(([kind, total]) => (total ? `${number(total)} ${kind}` : []))
      .join(", "),
  );
</script>

<div class="stack" role="group" aria-label="How it ended">
  <h3>How it ended</h3>
  <StepStrip {run} />
  {#each report.steps as step (step.index)}
    <p class="wrap"><span class="muted">Step {step.index + 1}.</span> {inert(step.summary)}</p>
  {:else}
    <p class="wrap">{inert(report.summary)}</p>
  {/each}
  <p class="muted">
    Belljar watched {count(report.counts.processes, "process", "processes")} for {duration(
      report.usage.wall_ms,
    )}. Code can act differently when real hosts answer, with other input, or later.
  </p>
</div>
{#if report.passes.length > 0}
  <div class="stack" role="group" aria-label="How it was set off">
    <h3>How it was set off</h3>
    <p class="muted">
      Each pass ran on a fork of the files, with no real host. One that failed is no sign of harm.
    </p>
    <ShowMoreList items={report.passes} first={5}>
      {#snippet row({ label, pass, summary })}
        <p class="wrap">
          <MessageText text="{label}." />
          <span class="muted"><MessageText text="{pass?.cause ?? ''} {summary}" /></span>
        </p>
      {/snippet}
    </ShowMoreList>
  </div>
{/if}
<TrafficSummary {run} {report} {onreveal} />
<BlockedAttempts {run} counts={report.counts} {onreveal} />
<MissingFiles {run} {onreveal} />
<div class="stack">
  <h3>File changes</h3>
  <p>
    {#if changes}{changes}, in the sandbox only.{:else if run.totals}No file was left changed.{/if}
    <span class="muted">The run did not touch the original.</span>
  </p>
</div>
<LayerList {run} {report} />
<p class="muted small">
  Run <code data-run>{report.id}</code>
  <CopyButton text={report.id} label="Copy the run's id" />
</p>
