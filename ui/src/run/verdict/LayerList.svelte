<script lang="ts">
  import type { Report } from "../../model";
  import LayerRows from "../../components/LayerRows.svelte";
  import type { Run } from "../../state/run.svelte";
  import { layersOf } from "../layers";

  let { run, report }: { run: Run; report: Report } = $props();
  const layers = $derived(layersOf([report, ...run.record.steps.begun].map(({ layers }) => layers)));
</script>

<div class="stack">
  <h3>What was in force</h3>
  <LayerRows {layers} />
</div>
