<!-- Choosing a process here selects it for every view. -->
<script lang="ts">
  import ListTree from "@lucide/svelte/icons/list-tree";
  import Viewer from "./Viewer.svelte";
  import type { Run } from "../state/run.svelte";
  import type { View } from "../state/view.svelte";

  type Props = { run: Run; view: View; title?: string; fixed?: boolean };
  let { run, view, title = "Processes", fixed }: Props = $props();
</script>

<Viewer
  {run}
  {title}
  icon={ListTree}
  {view}
  {fixed}
  empty="No process seen."
  tail={!fixed || run.phase !== "done"}
  onselect={(line) => (run.bench.selection.process = line.line === "process" ? line : null)}
/>
