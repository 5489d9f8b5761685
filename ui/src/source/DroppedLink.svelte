<!-- Opens the copy of text that a run evaluated, or of a file that it dropped, if one was kept. -->
<script lang="ts">
  import ScrollText from "@lucide/svelte/icons/scroll-text";
  import type { DroppedFile } from "../model";
  import type { Run } from "../state/run.svelte";
  import { size } from "../text";

  let { run, file }: { run: Run; file: DroppedFile } = $props();
</script>

{#if file.sha256}
  <button class="link" onclick={() => run.showSource(file)}>
    <ScrollText size={14} />Read the {file.evaluated_by ? "evaluated text" : "file"} ({size(file.size)})
  </button>
{/if}

<style>
  button {
    justify-self: start;
  }
</style>
