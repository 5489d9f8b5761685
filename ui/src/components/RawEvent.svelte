<script lang="ts">
  import { contextMenu } from "../menus/context-menu";
  import { inertLines } from "../text";
  import CopyButton from "./CopyButton.svelte";

  let { value }: { value: unknown } = $props();
  const text = $derived(JSON.stringify(value, null, 2));
</script>

<details {@attach contextMenu(() => ({ text, lines: true, label: "Copy the raw event" }))}>
  <summary class="muted small">Raw event</summary>
  <div>
    <pre class="wrap">{inertLines(text)}</pre>
    <CopyButton {text} label="Copy the raw event" lines />
  </div>
</details>

<style>
  div {
    display: flex;
    justify-content: space-between;
    padding-top: 6px;
  }
</style>
