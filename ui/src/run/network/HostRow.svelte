<script lang="ts">
  import ChevronDown from "@lucide/svelte/icons/chevron-down";
  import ChevronRight from "@lucide/svelte/icons/chevron-right";
  import type { HostLine } from "../../model";
  import HostName from "../../components/HostName.svelte";
  import StatusBadge from "../../components/StatusBadge.svelte";
  import MarkerBadge from "../../components/MarkerBadge.svelte";
  import { STATUS_STYLES, trafficStatus } from "../../components/status-styles";
  import { count, number } from "../../text";
  import ByteCounts from "./ByteCounts.svelte";

  let { host, waiting }: { host: HostLine; waiting: boolean } = $props();
  const [main, ...others] = $derived(host.results);
  const Chevron = $derived(host.open ? ChevronDown : ChevronRight);
</script>

<StatusBadge name={main ? trafficStatus(main[0]) : waiting ? "waiting" : host.approach} />
<span class="column-main">
  <span class="fold muted"><Chevron size={14} aria-label={host.open ? "Unfolded" : "Folded"} /></span>
  <HostName name={host.name} />
  {#if host.marked}<MarkerBadge />{/if}
  {#each others as [result, total] (result)}
    {const [Icon, tone] = $derived(STATUS_STYLES[result])}
    <span class="chip" data-tone={tone} title="{number(total)} {result}">
      <Icon size={12} aria-label={result} />{number(total)}
    </span>
  {/each}
  {#if host.requests > 0}<span class="column-optional muted">{count(host.requests, "request")}</span>{/if}
</span>
{#if host.requests > 0 || host.sent > 0 || host.received > 0}
  <ByteCounts sent={host.sent} received={host.received} />
{:else if waiting}
  <span class="muted">for your answer</span>
{:else}
  <span class="muted">{host.connections ? count(host.connections, "connection") : "only looked up"}</span>
{/if}

<style>
  .fold {
    display: flex;
    margin: 0 -5px 0 -3px;
  }
  .chip {
    gap: 4px;
    padding: 0 6px;
  }
</style>
