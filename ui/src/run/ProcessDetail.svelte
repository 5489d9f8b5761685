<script lang="ts">
  import Facts from "../parts/Facts.svelte";
  import Raw from "../parts/Raw.svelte";
  import { ending } from "../record/describe";
  import type { Process } from "../record/processes";
  import { stepName } from "../record/steps";
  import { commandLine, count, duration, inert, moment } from "../text";

  let { process, parent }: { process: Process; parent?: Process } = $props();
  const { name, pid, execs, execCount, startMs, end, blocked, faked, decoys, marked, step } =
    $derived(process);
  const latest = $derived(execs.at(-1));
</script>

<h3 class="wrap">{inert(parent ? `${name}, started by ${parent.name}` : name)}</h3>
{#if !latest}<p>A copy of its parent that has started no other program.</p>{/if}
<Facts
  facts={[
    ["Command", latest && commandLine(latest.argv)],
    ["Program", latest?.path],
    ...execs.slice(0, -1).map(({ argv }): [string, string] => ["Earlier", commandLine(argv)]),
    ["Not held", execCount > execs.length && count(execCount - execs.length, "earlier command")],
    ["Folder", latest?.cwd],
    ["Part of", !!step && stepName(step)],
    ["Process id", String(pid)],
    ["Started", moment(startMs)],
    ["Ended", !!end && `${ending(end)}, after ${duration(end.ms - startMs)}`],
    ["Outlived", !!end?.outlived && "It was still running after the command had ended, and was killed."],
    ["Decoys", decoys > 0 && count(decoys, "attempt")],
    ["Marker", marked && "What it tried to send held a decoy's marker."],
    ["Blocked", blocked > 0 && count(blocked, "attempt")],
    ["Faked", faked > 0 && count(faked, "request or stream", "requests or streams")],
  ]}
/>
{#if latest}<Raw value={latest} />{/if}
