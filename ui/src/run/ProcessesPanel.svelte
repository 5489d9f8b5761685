<!-- The list of processes. Choosing one filters every view by it. -->
<script lang="ts">
  import ListTree from "@lucide/svelte/icons/list-tree";
  import ListPanel from "./ListPanel.svelte";
  import type { Run } from "../state/run.svelte";
  import type { ListView } from "../state/list-view.svelte";

  type Props = { run: Run; view: ListView; title?: string; fixed?: boolean; folded?: boolean };
  let { run, view, title = "Processes", fixed, folded }: Props = $props();
</script>

<ListPanel
  {run}
  {title}
  icon={ListTree}
  {view}
  {fixed}
  {folded}
  empty="No process seen."
  tail={!fixed || run.phase !== "done"}
  onselect={(line) => (run.layout.selection.process = line.line === "process" ? line : null)}
/>
