<script lang="ts">
  import type { ProcessLine, RunSubject } from "../model";
  import FactList from "../components/FactList.svelte";
  import RawEvent from "../components/RawEvent.svelte";
  import SourceLink from "../findings/SourceLink.svelte";
  import { describeExit } from "../record/attempt-text";
  import type { EventOf } from "../record/events";
  import { stepName } from "../record/steps";
  import { commandLine, count, duration, inert, timestamp } from "../text";

  type Props = { process: ProcessLine; subject: RunSubject; step?: EventOf<"step"> };
  let { process, subject, step }: Props = $props();
  const { name, pid, parent, exec_count, start_ms, end, blocked, faked, decoys, marked } = $derived(process);
  const execs = $derived(process.execs.filter((event) => event.kind === "exec"));
  const latest = $derived(execs.at(-1));
</script>

<h3 class="wrap">{inert(parent ? `${name}, started by ${parent}` : name)}</h3>
{#if !latest}<p>A copy of its parent that has started no other program.</p>{/if}
{#if latest?.source}
  <p class="from"><span class="muted">Started from</span><SourceLink {subject} at={latest.source} /></p>
{/if}
<FactList
  facts={[
    ["Command", latest && commandLine(latest.argv)],
    ["Program", latest?.path],
    ...execs.slice(0, -1).map(({ argv }): [string, string] => ["Earlier", commandLine(argv)]),
    ["Not shown", exec_count > execs.length && count(exec_count - execs.length, "earlier command")],
    ["Folder", latest?.cwd],
    ["Part of", !!step && stepName(step)],
    ["Process id", String(pid)],
    ["Started", timestamp(start_ms)],
    ["Ended", !!end && `${describeExit(end[1])}, after ${duration(end[0] - start_ms)}`],
    ["Outlived", !!end?.[1].outlived && "It was still running after the command had ended, and was killed."],
    ["Decoys", decoys > 0 && count(decoys, "attempt")],
    ["Marker", marked && "What it tried to send held a decoy's marker or a secret of the project's."],
    ["Blocked", blocked > 0 && count(blocked, "attempt")],
    ["Faked", faked > 0 && count(faked, "request or stream", "requests or streams")],
  ]}
/>
{#if latest}<RawEvent value={latest} />{/if}

<style>
  .from {
    display: flex;
    gap: 8px;
  }
</style>
