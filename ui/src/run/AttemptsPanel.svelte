<script lang="ts">
  import Cpu from "@lucide/svelte/icons/cpu";
  import FileSearch from "@lucide/svelte/icons/file-search";
  import Globe from "@lucide/svelte/icons/globe";
  import type { Snippet } from "svelte";
  import Viewer from "../parts/Viewer.svelte";
  import type { Stream } from "../record/record";
  import type { Run } from "../state/run.svelte";
  import type { View } from "../state/view.svelte";
  import { number } from "../text";
  import AttemptDetail from "./AttemptDetail.svelte";
  import AttemptRow from "./AttemptRow.svelte";

  let { run, stream, view, extra }: { run: Run; stream: Stream; view: View; extra?: Snippet } = $props();
  const STREAMS = {
    files: { title: "File access", icon: FileSearch, none: "No file access seen" },
    network: { title: "Network", icon: Globe, none: "No look-up or connection seen" },
    syscalls: { title: "System calls", icon: Cpu, none: "No refused call seen" },
  };
  const { title, icon, none } = $derived(STREAMS[stream]);
  const seen = $derived(run.current(run.record[stream].seen));
  const items = $derived(run.record[stream].select(view));
  const caveat = $derived.by(() => {
    const { routine, plain, notable } = run.record[stream].forgotten;
    const all = routine + plain + notable;
    return (
      all > 0 &&
      `${number(all)} older rows are not held here (${notable ? number(notable) : "none"} blocked).`
    );
  });
  const empty = $derived(
    `${none}${seen.routine ? " beyond the routine" : ""}${run.phase === "done" ? "" : " so far"}.`,
  );
</script>

<Viewer
  {title}
  {icon}
  {view}
  {items}
  {empty}
  {caveat}
  total={seen.plain + seen.notable}
  key={({ event }) => event.seq}
>
  {#snippet chips()}
    {#if seen.notable > 0}
      <button
        class="chip"
        data-tone="alert"
        title="Show only these"
        aria-pressed={view.notableOnly}
        onclick={() => (view.notableOnly = !view.notableOnly)}
      >
        {number(seen.notable)} blocked
      </button>
    {/if}
    {#if seen.routine > 0}
      <button
        class="chip"
        data-tone="plain"
        title="Ordinary activity, such as loading libraries"
        aria-pressed={view.routine}
        onclick={() => {
          view.routine = !view.routine;
          view.notableOnly = false;
        }}
      >
        {number(seen.routine)} routine
      </button>
    {/if}
    {@render extra?.()}
  {/snippet}
  {#snippet row(attempt)}<AttemptRow attempt={run.current(attempt)} home={run.info?.home ?? ""} />{/snippet}
  {#snippet detail(attempt)}<AttemptDetail attempt={run.current(attempt)} />{/snippet}
</Viewer>
