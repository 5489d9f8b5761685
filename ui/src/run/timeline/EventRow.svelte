<!-- An event of any kind: when, who, and what. -->
<script lang="ts">
  import { VERDICT_STYLES } from "../../findings/verdict-styles";
  import type { TimelineLine } from "../../model";
  import StatusBadge from "../../components/StatusBadge.svelte";
  import MarkerBadge from "../../components/MarkerBadge.svelte";
  import { trafficStatus } from "../../components/status-styles";
  import Path from "../../components/Path.svelte";
  import { attemptOf, isExchange } from "../../record/attempts";
  import { shorten, attemptTarget, verb } from "../../record/attempt-text";
  import { describeEvent } from "../../record/event-text";
  import { commandLine, inert, timestamp, size } from "../../text";

  let { line, home }: { line: Extract<TimelineLine, { line: "event" }>; home: string } = $props();
  const { event, who, marked } = $derived(line);
  const attempt = $derived(attemptOf(line));
  const sent = $derived(line.end?.kind === "network" && line.end.sent_bytes);
</script>

<span class="column-time muted">{timestamp(event.time_ms)}</span>
<span class="column-process">
  <bdi class="clip">{inert(who)}</bdi>
  {#if event.pid > 1}<span class="muted">{event.pid}</span>{/if}
</span>
{#if attempt}
  {const { result, routine } = $derived(attempt.event)}
  <StatusBadge name={isExchange(attempt) ? trafficStatus(result) : result} quiet={routine !== undefined} />
  <span class="column-action muted clip">{inert(verb(attempt.event))}</span>
  {#if event.kind === "exec"}
    <span class="what mono clip">{inert(commandLine([event.path, ...event.argv.slice(1)]))}</span>
  {:else if event.kind === "file"}
    <Path path={shorten(attemptTarget(event), home)} />
  {:else}
    <span class="what mono clip">{inert(attemptTarget(attempt.event))}</span>
  {/if}
  {#if marked}<MarkerBadge />{/if}
  {#if sent}<span class="muted">↑ {size(sent)}</span>{/if}
{:else if event.kind === "finding"}
  {const { word, Icon, tone } = $derived(VERDICT_STYLES[event.severity])}
  <span class="finding" data-tone={tone}><Icon size={14} strokeWidth={2.3} />{word}</span>
  <span class="what clip" data-tone={tone}>{inert(event.summary)}</span>
{:else}
  {const [what, text] = $derived(describeEvent(event, line.printed))}
  <span class="column-status"></span>
  <span class="column-action muted clip">{what}</span>
  <span
    class={[
      "what clip",
      { mono: !!line.printed?.trim(), muted: event.kind !== "step", step: event.kind === "step" },
    ]}
  >
    {inert(text)}
  </span>
{/if}

<style>
  bdi {
    font-weight: var(--bold);
  }
  .finding {
    display: flex;
    flex: none;
    align-items: center;
    gap: 4px;
    width: 136px;
  }
  .what {
    flex: 1;
  }
  [data-tone],
  .step {
    color: var(--tone, var(--accent));
    font-weight: var(--bold);
  }
</style>
