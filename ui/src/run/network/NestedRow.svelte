<!-- A request, stream, look-up or connection, under its host. -->
<script lang="ts">
  import Mark from "../../parts/Mark.svelte";
  import MarkerBadge from "../../parts/MarkerBadge.svelte";
  import { trafficMark } from "../../parts/marks";
  import { isExchange, type Attempt } from "../../record/attempts";
  import { subjectUnder, verb } from "../../record/describe";
  import { inert, number } from "../../text";

  let { attempt, host }: { attempt: Attempt; host: string } = $props();
  const event = $derived(attempt.event);
  const exchange = $derived(isExchange(attempt) ? attempt : null);
</script>

<span class="branch"></span>
<Mark name={exchange ? trafficMark(event.result) : event.result} />
<span class={["verb clip", { muted: !exchange }]}>{inert(verb(event))}</span>
<span class={["what mono clip", { muted: !exchange }]}>{inert(subjectUnder(event, host).slice(0, 400))}</span>
{#if attempt.marked}<MarkerBadge />{/if}
{#if attempt.count > 1}<span class="muted">×{number(attempt.count)}</span>{/if}
{#if exchange}<span class="muted">{exchange.end ? (exchange.end.status ?? "") : "open"}</span>{/if}
<span class="who muted clip">{inert(attempt.who)}</span>

<style>
  .branch {
    flex: none;
    align-self: stretch;
    margin: 0 2px 0 6px;
    border-left: 1px solid var(--line-strong);
  }
  .verb {
    flex: none;
    min-width: 48px;
    max-width: 72px;
    margin-left: -8px;
  }
  .what {
    flex: 1;
  }
  .who {
    flex: none;
    max-width: 80px;
  }
</style>
