<script lang="ts">
  import ListTree from "@lucide/svelte/icons/list-tree";
  import Viewer from "../parts/Viewer.svelte";
  import type { Process } from "../record/processes";
  import type { Run } from "../state/run.svelte";
  import type { View } from "../state/view.svelte";
  import { matcher, number } from "../text";
  import ProcessDetail from "./ProcessDetail.svelte";
  import ProcessRow from "./ProcessRow.svelte";

  let { run, view }: { run: Run; view: View } = $props();
  const tree = $derived(run.record.processes.tree());
  const matches = $derived(matcher(view.text));
  const words = ({ name, pid, execs }: Process) =>
    `${name} ${pid} ${execs.flatMap(({ argv }) => argv).join(" ")}`;
  const items = $derived(view.text ? tree.filter(({ process }) => matches(words(process))) : tree);
  const forgotten = $derived(run.record.processes.forgotten);
</script>

<Viewer
  title="Processes"
  icon={ListTree}
  {view}
  {items}
  total={run.record.processes.seen}
  key={({ process }) => process.id}
  empty="No process seen."
  caveat={forgotten > 0 && `${number(forgotten)} ended processes are no longer held here.`}
>
  {#snippet row({ process, depth })}<ProcessRow process={run.current(process)} {depth} />{/snippet}
  {#snippet detail({ process })}
    <ProcessDetail
      process={run.current(process)}
      parent={tree.find((above) => above.process.id === process.parentId)?.process}
    />
  {/snippet}
</Viewer>
