<script lang="ts">
  import Facts from "../parts/Facts.svelte";
  import Marked from "../parts/Marked.svelte";
  import Raw from "../parts/Raw.svelte";
  import type { Attempt } from "../record/attempts";
  import { action, outcome, subject } from "../record/describe";
  import { meaning, pathMeaning } from "../record/glossary";
  import { needles } from "../record/markers";
  import { glossary } from "../state/glossary.svelte";
  import type { Run } from "../state/run.svelte";
  import { commandLine, inert, moment, number } from "../text";
  import Markers from "./network/Markers.svelte";
  import ProcessLink from "./ProcessLink.svelte";
  import Narrow from "./timeline/Narrow.svelte";

  let { run, attempt }: { run: Run; attempt: Attempt } = $props();
  const { event, who, count, last_ms, markers } = $derived(attempt);
  const about = $derived.by(() => {
    if (event.kind === "syscall") return meaning(glossary().syscalls, event.name);
    const path = event.kind === "network" ? event.address : event.path;
    return path && pathMeaning(glossary(), path, run.info?.home ?? "");
  });
  const error = $derived(
    event.kind === "syscall" &&
      [event.errno, meaning(glossary().errors, event.errno)].filter(Boolean).join(": "),
  );
</script>

<h3>
  {#if event.kind === "exec" && event.result === "allowed"}
    Process {event.pid} began to run
  {:else}
    <bdi>{inert(who || "A process")}</bdi> tried to {action(event)}
  {/if}
  <code class="wrap"><Marked text={subject(event)} sought={needles(markers)} /></code>
</h3>
<p>{inert(event.reason ?? "")} {outcome(event)}</p>
<Markers hits={markers} />
<ProcessLink {run} line={attempt} />
<Facts
  facts={[
    ["What it is", about],
    ["Decoy", event.kind === "file" && event.decoy],
    ["Routine", event.routine],
    ["Command", event.kind === "exec" && commandLine(event.argv)],
    ["Protocol", event.kind === "network" && event.protocol],
    ["Address", event.kind === "network" && event.address],
    ["Error", error],
    [
      "When",
      count > 1
        ? `${number(count)} times, from ${moment(event.time_ms)} to ${moment(last_ms)}`
        : moment(event.time_ms),
    ],
  ]}
/>
<Narrow {run} {attempt} />
<Raw value={event} />
