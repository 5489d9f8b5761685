<script lang="ts">
  import Globe from "@lucide/svelte/icons/globe";
  import { SvelteSet } from "svelte/reactivity";
  import Viewer from "../../parts/Viewer.svelte";
  import { isExchange } from "../../record/exchanges";
  import { isServer } from "../../record/network";
  import { lineKey, outline, type Line } from "../../record/outline";
  import type { Run } from "../../state/run.svelte";
  import type { View } from "../../state/view.svelte";
  import { number } from "../../text";
  import AttemptDetail from "../AttemptDetail.svelte";
  import AttemptRow from "../AttemptRow.svelte";
  import ExchangeDetail from "./ExchangeDetail.svelte";
  import HostDetail from "./HostDetail.svelte";
  import HostRow from "./HostRow.svelte";
  import NestedRow from "./NestedRow.svelte";
  import NetworkChips from "./NetworkChips.svelte";

  let { run, view, onprocess }: { run: Run; view: View; onprocess: (id: number) => void } = $props();
  const unfolded = new SvelteSet<string>();
  const items = $derived(outline(run.record.network, view, unfolded));
  const seen = $derived(run.record.network.seen);
  const asked = $derived(run.record.questions.open.map(({ host }) => host));
  const caveat = $derived.by(() => {
    const { attempts, exchanges, hosts } = run.record.network;
    const { routine, plain, notable } = attempts.forgotten;
    const all = routine + plain + notable + exchanges.forgotten + hosts.forgotten;
    return all > 0 && `${number(all)} older rows are not held here.`;
  });
  const empty = $derived(
    `No look-up or connection seen${seen.routine ? " beyond the routine" : ""}${run.phase === "done" ? "" : " so far"}.`,
  );

  function fold(line: Line) {
    if ("host" in line && !unfolded.delete(line.host.name)) unfolded.add(line.host.name);
  }
</script>

<Viewer
  title="Network"
  icon={Globe}
  {view}
  {items}
  {empty}
  {caveat}
  total={seen.plain + seen.notable}
  key={lineKey}
  onpress={fold}
>
  {#snippet chips()}<NetworkChips {view} {seen} results={run.current(run.record.network.results)} />{/snippet}
  {#snippet row(line)}
    {#if "host" in line}
      <HostRow host={run.current(line.host)} open={line.open} waiting={asked.includes(line.host.name)} />
    {:else if line.under !== undefined}
      <NestedRow attempt={run.current(line.attempt)} host={line.under} />
    {:else}
      <AttemptRow attempt={run.current(line.attempt)} home={run.info?.home ?? ""} />
    {/if}
  {/snippet}
  {#snippet detail(line)}
    {#if "host" in line}
      <HostDetail host={run.current(line.host)} waiting={asked.includes(line.host.name)} />
    {:else if isExchange(line.attempt)}
      <ExchangeDetail exchange={run.current(line.attempt)} {onprocess} />
    {:else}
      {const { event } = $derived(line.attempt)}
      <AttemptDetail attempt={run.current(line.attempt)} home={run.info?.home ?? ""} {onprocess} />
      {#if event.kind === "network" && isServer(event) && run.phase !== "done"}
        <p><button class="button" onclick={() => run.offers.recall(event.port)}>Offer Preview</button></p>
      {/if}
    {/if}
  {/snippet}
</Viewer>
