<script lang="ts">
  import Facts from "../parts/Facts.svelte";
  import Raw from "../parts/Raw.svelte";
  import type { Attempt } from "../record/attempts";
  import { action, outcome, subject } from "../record/describe";
  import { commandLine, inert, moment, number } from "../text";
  import ProcessLink from "./ProcessLink.svelte";

  let { attempt, onprocess }: { attempt: Attempt; onprocess: (id: number) => void } = $props();
  const { event, who, count, lastMs } = $derived(attempt);
</script>

<h3>
  <bdi>{inert(who || "A process")}</bdi> tried to {action(event)}
  <code class="wrap">{inert(subject(event))}</code>
</h3>
<p>{inert(event.reason ?? "")} {outcome(event)}</p>
<ProcessLink {attempt} {onprocess} />
<Facts
  facts={[
    ["Routine", event.routine],
    ["Command", event.kind === "exec" && commandLine(event.argv)],
    ["Protocol", event.kind === "network" && event.protocol],
    ["Address", event.kind === "network" && event.address],
    ["Error", event.kind === "syscall" && event.errno],
    [
      "When",
      count > 1
        ? `${number(count)} times, from ${moment(event.time_ms)} to ${moment(lastMs)}`
        : moment(event.time_ms),
    ],
  ]}
/>
<Raw value={event} />
