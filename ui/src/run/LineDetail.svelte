<!-- The details of a line of any list. -->
<script lang="ts">
  import type { TimelineLine } from "../model";
  import { attemptOf, isExchange } from "../record/attempts";
  import { explain } from "../record/glossary";
  import { isServer } from "../record/network";
  import { glossary } from "../state/glossary.svelte";
  import type { Run } from "../state/run.svelte";
  import type { ListView } from "../state/list-view.svelte";
  import { count, inert } from "../text";
  import AttemptDetail from "./AttemptDetail.svelte";
  import ChangeDetail from "./ChangeDetail.svelte";
  import EventDetail from "./EventDetail.svelte";
  import ExchangeDetail from "./network/ExchangeDetail.svelte";
  import HostDetail from "./network/HostDetail.svelte";
  import ProcessDetail from "./ProcessDetail.svelte";

  let { run, view, line }: { run: Run; view: ListView; line: TimelineLine } = $props();
  const attempt = $derived(attemptOf(line));

  function listCalls(name: string) {
    Object.assign(view, { counted: false, text: `call:^${name}$`, routine: true, selected: null });
  }
</script>

{#if attempt && isExchange(attempt)}
  <ExchangeDetail {run} exchange={attempt} />
{:else if attempt}
  {const { event } = $derived(attempt)}
  <AttemptDetail {run} {attempt} />
  {#if event.kind === "network" && isServer(event) && run.phase !== "done"}
    <p><button class="button" onclick={() => run.previewPorts.show(event.port)}>Offer Preview</button></p>
  {/if}
{:else if line.line === "event"}
  <EventDetail {run} {line} />
{:else if line.line === "process"}
  <ProcessDetail
    process={line}
    subject={run.request.subject}
    step={run.record.steps.begun.find(({ index }) => index === line.step)}
  />
{:else if line.line === "host"}
  <HostDetail host={line} waiting={run.record.questions.isAbout(line.name)} />
{:else if line.line === "change"}
  <ChangeDetail {run} change={line} />
{:else}
  {const { name, calls, refused } = $derived(line)}
  <h3><code>{inert(name)}</code> was called {count(calls, "time")}, and blocked {count(refused, "time")}.</h3>
  <p class="muted">{explain(glossary().syscalls, name)}</p>
  <p><button class="button" onclick={() => listCalls(name)}>Show each call</button></p>
{/if}
