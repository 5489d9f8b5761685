<!-- The first few hosts of a report that share a result. Each leads to its requests. -->
<script lang="ts">
  import type { HostUse } from "../../model";
  import HostName from "../../parts/HostName.svelte";
  import Mark from "../../parts/Mark.svelte";
  import { trafficMark } from "../../parts/marks";
  import Sampler from "../../parts/Sampler.svelte";
  import type { Reveal } from "../../state/view.svelte";
  import { count } from "../../text";
  import Bytes from "./Bytes.svelte";

  let {
    uses,
    partial = false,
    onreveal,
  }: { uses: HostUse[]; partial?: boolean; onreveal: Reveal } = $props();
  const hosts = $derived(new Set(uses.map(({ host }) => host)).size);
  const requests = $derived(uses.reduce((sum, use) => sum + use.requests, 0));
</script>

<Sampler
  heading="{partial ? 'At least ' : ''}{count(hosts, 'host')}, {count(requests, 'request')}"
  items={[...uses].sort((a, b) => b.sent_bytes - a.sent_bytes)}
  onall={() => onreveal("network", { text: uses[0]?.result })}
  onone={({ host }) => onreveal("network", { text: host })}
>
  {#snippet row(use)}
    <Mark name={trafficMark(use.result)} />
    <HostName name={use.port ? `${use.host}:${use.port}` : use.host} />
    <Bytes sent={use.sent_bytes} received={use.received_bytes} />
  {/snippet}
</Sampler>
