<!-- The details of an event other than an attempt. -->
<script lang="ts">
  import FindingCard from "../findings/FindingCard.svelte";
  import type { EventLine } from "../model";
  import FactList from "../components/FactList.svelte";
  import RawEvent from "../components/RawEvent.svelte";
  import { describeEvent } from "../record/event-text";
  import { stepName } from "../record/steps";
  import type { Run } from "../state/run.svelte";
  import CopyButton from "../components/CopyButton.svelte";
  import { contextMenu } from "../menus/context-menu";
  import { commandLine, inert, inertLines, timestamp } from "../text";
  import DroppedFacts from "./DroppedFacts.svelte";
  import ProcessLink from "./ProcessLink.svelte";

  let { run, line }: { run: Run; line: EventLine } = $props();
  const { event, who } = $derived(line);
</script>

{#if event.kind === "dropped"}
  {#if event.evaluated_by}
    <h3 class="wrap">This is the {inert(event.path)}.</h3>
  {:else}
    <h3><code class="wrap">{inert(event.path)}</code> was written, run and removed.</h3>
  {/if}
  <DroppedFacts {run} file={event} />
{:else if event.kind === "step"}
  <h3 class="wrap">{inert(stepName(event))}</h3>
  <FactList
    facts={[
      ["Cause", event.pass?.cause],
      ["Command", commandLine(event.command)],
      ["Profile", event.profile.name],
      ["Sees", event.profile.sees],
      ["Reaches", event.profile.reaches],
      ["Ended", run.record.steps.ended.get(event.index)?.summary],
    ]}
  />
{:else if event.kind === "output"}
  <h3>
    Printed at {timestamp(event.time_ms)}{#if line.printed}<CopyButton
        text={line.printed}
        label="Copy the text"
        lines
      />{/if}
  </h3>
  {const text = $derived(line.printed?.trimEnd())}
  {#if text}
    <pre class="sheet wrap" {@attach contextMenu(() => ({ text, lines: true }))}>{inertLines(text)}</pre>
  {/if}
  <FactList facts={[["Routine", event.routine]]} />
  <p class="muted small">
    All processes share the output, so Belljar can't tell which one printed this. Text that was erased or
    overwritten is listed too, and the raw event has the exact bytes.
  </p>
  <RawEvent value={event} />
{:else if event.kind === "finding"}
  {const finding = $derived(run.record.findings.list.find(({ id }) => id === event.id) ?? event)}
  <FindingCard {finding} subject={run.request.subject} {run} />
{:else}
  <h3 class="wrap">{who ? `${inert(who)}: ` : ""}{inert(describeEvent(event)[1])}</h3>
  {#if line.process !== null}<ProcessLink {run} {line} />{/if}
  <FactList facts={[["When", timestamp(event.time_ms)]]} />
  <RawEvent value={event} />
{/if}
