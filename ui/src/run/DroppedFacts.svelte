<script lang="ts">
  import type { DroppedFile } from "../model";
  import Facts from "../parts/Facts.svelte";
  import { size } from "../text";

  let { file }: { file: DroppedFile } = $props();
</script>

<Facts
  facts={[
    ["Size", size(file.size)],
    ["SHA-256", file.sha256 ?? undefined],
    ["Copy", file.kept_at ?? "None was kept: the cap on copies was reached."],
  ]}
/>
