<!-- A text field can't spell out what is invisible, so this does it below. -->
<script lang="ts">
  import Note from "../../parts/Note.svelte";
  import { inert } from "../../text";

  let { line }: { line: string } = $props();
</script>

{#if inert(line) !== line}
  <Note
    problem={{
      message: "This command holds characters that can't be seen.",
      remedy: `Spelled out, it is: ${line}`,
    }}
  />
{/if}
