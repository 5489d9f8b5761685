<!-- A request, stream, look-up or connection. If it has a host, it is listed under that. -->
<script lang="ts">
  import StatusBadge from "../../components/StatusBadge.svelte";
  import MarkerBadge from "../../components/MarkerBadge.svelte";
  import { trafficStatus } from "../../components/status-styles";
  import { isExchange, type AttemptLine } from "../../record/attempts";
  import { attemptTarget, targetUnderHost, verb } from "../../record/attempt-text";
  import { inert, number } from "../../text";
  import ByteCounts from "./ByteCounts.svelte";

  let { attempt }: { attempt: AttemptLine } = $props();
  const { event, under } = $derived(attempt);
  const exchange = $derived(isExchange(attempt) ? attempt : null);
  const target = $derived(under === null ? attemptTarget(event) : targetUnderHost(event, under));
</script>

<StatusBadge
  name={exchange ? trafficStatus(event.result) : event.result}
  quiet={event.routine !== undefined}
/>
<span class={["column-main", { nested: under !== null }]}>
  <span class={["verb clip", { muted: !exchange }]}>{inert(verb(event))}</span>
  <span class={["what mono clip", { muted: !exchange && under !== null }]}>
    {inert(target.slice(0, 400))}
  </span>
  {#if attempt.marked}<MarkerBadge />{/if}
  {#if attempt.count > 1}<span class="muted">×{number(attempt.count)}</span>{/if}
  {#if exchange}<span class="muted">{exchange.end ? (exchange.end.status ?? "") : "open"}</span>{/if}
  <span class="who column-optional muted clip">{inert(attempt.who && `by ${attempt.who}`)}</span>
</span>
{#if exchange?.end}
  <ByteCounts sent={exchange.end.sent_bytes ?? 0} received={exchange.end.received_bytes ?? 0} />
{:else}
  <span class="column-number column-optional"></span><span class="column-number column-optional"></span>
{/if}

<style>
  .nested {
    align-self: stretch;
    margin-left: 3px;
    padding-left: 10px;
    border-left: 1px solid var(--line-strong);
  }
  .verb,
  .who {
    flex: none;
    max-width: 90px;
  }
  .what {
    flex: 1;
  }
</style>
