<!-- The first few hosts of a report that share a result. Each leads to its requests. -->
<script lang="ts">
  import type { HostUse } from "../../model";
  import HostName from "../../components/HostName.svelte";
  import StatusBadge from "../../components/StatusBadge.svelte";
  import { trafficStatus } from "../../components/status-styles";
  import ShortList from "../../components/ShortList.svelte";
  import type { RevealPanel } from "../../state/list-view.svelte";
  import { hostMenu } from "../../menus/run-menus";
  import type { Run } from "../../state/run.svelte";
  import { count } from "../../text";
  import ByteCounts from "./ByteCounts.svelte";

  let {
    run,
    uses,
    partial = false,
    onreveal,
  }: { run: Run; uses: HostUse[]; partial?: boolean; onreveal: RevealPanel } = $props();
  const hosts = $derived(new Set(uses.map(({ host }) => host)).size);
  const requests = $derived(uses.reduce((sum, use) => sum + use.requests, 0));
</script>

<ShortList
  heading="{partial ? 'At least ' : ''}{count(hosts, 'host')}, {count(requests, 'request')}"
  items={[...uses].sort((a, b) => b.sent_bytes - a.sent_bytes)}
  rowMenu={({ host }) => hostMenu(run, host)}
  onshowall={() => onreveal("network", { text: uses[0]?.result })}
  onpick={({ host }) => onreveal("network", { text: host })}
>
  {#snippet row(use)}
    <StatusBadge name={trafficStatus(use.result)} />
    <HostName name={use.port ? `${use.host}:${use.port}` : use.host} />
    {#if use.only_in_pass}<span class="muted clip">in a pass</span>{/if}
    <ByteCounts sent={use.sent_bytes} received={use.received_bytes} />
  {/snippet}
</ShortList>
