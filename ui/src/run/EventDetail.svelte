<!-- An event that is no attempt. -->
<script lang="ts">
  import FindingCard from "../findings/FindingCard.svelte";
  import type { EventLine } from "../model";
  import Facts from "../parts/Facts.svelte";
  import Raw from "../parts/Raw.svelte";
  import { happening, printed } from "../record/happenings";
  import { stepName } from "../record/steps";
  import type { Run } from "../state/run.svelte";
  import { commandLine, inert, inertLines, moment } from "../text";
  import DroppedFacts from "./DroppedFacts.svelte";
  import ProcessLink from "./ProcessLink.svelte";

  let { run, line }: { run: Run; line: EventLine } = $props();
  const { event, who } = $derived(line);
</script>

{#if event.kind === "dropped"}
  <h3><code class="wrap">{inert(event.path)}</code> was written, run and removed.</h3>
  <DroppedFacts file={event} />
{:else if event.kind === "step"}
  <h3 class="wrap">{inert(stepName(event))}</h3>
  <Facts
    facts={[
      ["Command", commandLine(event.command)],
      ["Profile", event.profile.name],
      ["Sees", event.profile.sees],
      ["Reaches", event.profile.reaches],
      ["Ended", run.record.steps.ended.get(event.index)?.summary],
    ]}
  />
{:else if event.kind === "output"}
  <h3>Printed at {moment(event.time_ms)}</h3>
  <pre class="sheet wrap">{inertLines(printed(event).trimEnd())}</pre>
  <p class="muted small">All processes share the output, so Belljar can't tell which one printed this.</p>
{:else if event.kind === "finding"}
  {const finding = $derived(run.record.findings.list.find(({ id }) => id === event.id) ?? event)}
  <FindingCard {finding} subject={run.order.subject} {run} />
{:else}
  <h3 class="wrap">{who ? `${inert(who)}: ` : ""}{inert(happening(event)[1])}</h3>
  {#if line.process !== null}<ProcessLink {run} {line} />{/if}
  <Facts facts={[["When", moment(event.time_ms)]]} />
  <Raw value={event} />
{/if}
