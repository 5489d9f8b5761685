<script lang="ts">
  import type { DroppedFile } from "../model";
  import FactList from "../components/FactList.svelte";
  import SourceLink from "../findings/SourceLink.svelte";
  import DroppedLink from "../source/DroppedLink.svelte";
  import type { Run } from "../state/run.svelte";
  import { size } from "../text";

  let { run, file }: { run: Run; file: DroppedFile } = $props();
</script>

<DroppedLink {run} {file} />
{#if file.evaluated_at}<SourceLink subject={run.request.subject} at={file.evaluated_at} />{/if}
<FactList
  facts={[
    ["Size", size(file.size)],
    ["SHA-256", file.sha256 ?? undefined],
    ["Copy", file.kept_at ?? "None was kept: the limit on copies was reached."],
  ]}
/>
