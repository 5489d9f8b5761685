<script lang="ts">
  import FactList from "../components/FactList.svelte";
  import HighlightedText from "../components/HighlightedText.svelte";
  import RawEvent from "../components/RawEvent.svelte";
  import type { AttemptLine } from "../record/attempts";
  import { attemptAction, describeResult, attemptTarget } from "../record/attempt-text";
  import { explain, explainPath } from "../record/glossary";
  import { needles } from "../record/markers";
  import { glossary } from "../state/glossary.svelte";
  import type { Run } from "../state/run.svelte";
  import CopyButton from "../components/CopyButton.svelte";
  import { commandLine, inert, timestamp, number } from "../text";
  import MarkerHits from "./network/MarkerHits.svelte";
  import ProcessLink from "./ProcessLink.svelte";
  import FilterChips from "./timeline/FilterChips.svelte";

  let { run, attempt }: { run: Run; attempt: AttemptLine } = $props();
  const { event, who, count, last_ms, markers } = $derived(attempt);
  const about = $derived.by((): [string, string | undefined] => {
    if (event.kind === "syscall") return ["What it is", explain(glossary().syscalls, event.name)];
    const path = event.kind === "network" ? event.address : event.path;
    return explainPath(glossary(), path ?? "", run.info?.home ?? "");
  });
  const error = $derived(
    event.kind === "syscall" &&
      [event.errno, explain(glossary().errors, event.errno)].filter(Boolean).join(": "),
  );
</script>

<h3>
  {#if event.kind === "exec" && event.result === "allowed"}
    Process {event.pid} began to run
  {:else}
    <bdi>{inert(who || "A process")}</bdi> tried to {attemptAction(event)}
  {/if}
  <code class="wrap"><HighlightedText text={attemptTarget(event)} highlights={needles(markers)} /></code>
  <CopyButton text={attemptTarget(event)} label="Copy what it was aimed at" />
</h3>
<p>{inert(event.reason ?? "")} {describeResult(event)}</p>
<MarkerHits hits={markers} />
<ProcessLink {run} line={attempt} />
<FactList
  facts={[
    about,
    ["Decoy", event.kind === "file" && event.decoy],
    ["Routine", event.routine],
    ["Command", event.kind === "exec" && commandLine(event.argv)],
    ["Protocol", event.kind === "network" && event.protocol],
    ["Address", event.kind === "network" && event.address],
    ["Error", error],
    [
      "When",
      count > 1
        ? `${number(count)} times, from ${timestamp(event.time_ms)} to ${timestamp(last_ms)}`
        : timestamp(event.time_ms),
    ],
  ]}
/>
<FilterChips {run} {attempt} />
<RawEvent value={event} />
