<!-- Some indicators as plain text, one to a line. -->
<script lang="ts">
  import CopyButton from "../components/CopyButton.svelte";
  import { scrollable } from "../components/scrollable";
  import { contextMenu } from "../menus/context-menu";
  import { inert } from "../text";

  let { heading, values }: { heading: string; values: string[] } = $props();
  const text = $derived(values.map(inert).join("\n"));
</script>

<div role="group" aria-label={inert(heading)}>
  <h3 class="small">{inert(heading)}</h3>
  <pre
    {@attach scrollable}
    class="sheet wrap"
    {@attach contextMenu(() => ({ text, lines: true }))}>{text}</pre>
  <CopyButton {text} lines wide />
</div>

<style>
  div {
    display: grid;
    grid-template-columns: minmax(0, 1fr) auto;
    align-items: start;
    gap: 4px 8px;
  }
  h3 {
    grid-column: 1 / -1;
    font-weight: var(--medium);
  }
  pre {
    max-height: 160px;
    overflow: auto;
    background: var(--sunken);
  }
</style>
