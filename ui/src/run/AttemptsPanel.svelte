<script lang="ts">
  import Cpu from "@lucide/svelte/icons/cpu";
  import FileSearch from "@lucide/svelte/icons/file-search";
  import type { Snippet } from "svelte";
  import Viewer from "../parts/Viewer.svelte";
  import type { Run } from "../state/run.svelte";
  import type { View } from "../state/view.svelte";
  import { number } from "../text";
  import AttemptDetail from "./AttemptDetail.svelte";
  import AttemptRow from "./AttemptRow.svelte";
  import RankChips from "./RankChips.svelte";

  type Props = {
    run: Run;
    stream: "files" | "syscalls";
    view: View;
    extra?: Snippet;
    onprocess: (id: number) => void;
  };
  let { run, stream, view, extra, onprocess }: Props = $props();
  const STREAMS = {
    files: { title: "File access", icon: FileSearch, none: "No file access seen" },
    syscalls: { title: "System calls", icon: Cpu, none: "No refused call seen" },
  };
  const { title, icon, none } = $derived(STREAMS[stream]);
  const seen = $derived(run.current(run.record[stream].seen));
  const items = $derived(
    run.record[stream].select(view).filter(({ event }) => !view.only || event.result === view.only),
  );
  const caveat = $derived.by(() => {
    const { routine, plain, notable, decoy } = run.record[stream].forgotten;
    const all = routine + plain + notable + decoy;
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
  total={seen.plain + seen.notable + seen.decoy}
  key={({ event }) => event.seq}
>
  {#snippet chips()}
    <RankChips {view} {seen} />
    {@render extra?.()}
  {/snippet}
  {#snippet row(attempt)}<AttemptRow attempt={run.current(attempt)} home={run.info?.home ?? ""} />{/snippet}
  {#snippet detail(attempt)}<AttemptDetail
      attempt={run.current(attempt)}
      home={run.info?.home ?? ""}
      {onprocess}
    />{/snippet}
</Viewer>
