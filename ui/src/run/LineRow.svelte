<!-- A line of any list. -->
<script lang="ts">
  import type { TimelineLine } from "../model";
  import StatusBadge from "../components/StatusBadge.svelte";
  import Path from "../components/Path.svelte";
  import { attemptOf } from "../record/attempts";
  import { stepName } from "../record/steps";
  import type { Run } from "../state/run.svelte";
  import { inert } from "../text";
  import AttemptRow from "./AttemptRow.svelte";
  import CallRow from "./CallRow.svelte";
  import HostRow from "./network/HostRow.svelte";
  import NetworkRow from "./network/NetworkRow.svelte";
  import ProcessRow from "./ProcessRow.svelte";

  let { run, line }: { run: Run; line: TimelineLine } = $props();
  const attempt = $derived(attemptOf(line));
</script>

{#if attempt?.event.kind === "network"}
  <NetworkRow {attempt} />
{:else if attempt}
  <AttemptRow {attempt} home={run.info?.home ?? ""} />
{:else if line.line === "process"}
  <ProcessRow process={line} />
{:else if line.line === "host"}
  <HostRow host={line} waiting={run.record.questions.isAbout(line.name)} />
{:else if line.line === "call"}
  <CallRow call={line} />
{:else if line.line === "change"}
  <StatusBadge name={line.change} /><Path path={line.type === "directory" ? `${line.path}/` : line.path} />
{:else if line.event.kind === "dropped"}
  <StatusBadge name="dropped" /><Path path={line.event.path} />
{:else if line.event.kind === "step"}
  <span class="step clip">{inert(stepName(line.event))}</span><span class="rule"></span>
{/if}

<style>
  .step {
    color: var(--accent);
    font-weight: var(--bold);
  }
  .rule {
    flex: 1;
    border-top: 1px solid var(--line);
  }
</style>
