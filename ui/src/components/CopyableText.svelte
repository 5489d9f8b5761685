<!-- One value, with a menu, and a Copy button that shows when the value is pointed at or, for a hash, always. -->
<script lang="ts">
  import { contextMenu } from "../menus/context-menu";
  import { inert } from "../text";
  import CopyButton from "./CopyButton.svelte";

  /** `name` says what the value is, for the button. */
  let { text, name }: { text: string; name: string } = $props();
  const isHash = $derived(/^[\da-f]{40,}$/.test(text));
</script>

<span class={["value", { quiet: !isHash }]} {@attach contextMenu(() => ({ text }))}>
  <span class="wrap">{inert(text)}</span><CopyButton {text} label="Copy {name}" />
</span>

<style>
  .value {
    display: flex;
    align-items: start;
    gap: 2px;
  }
  .value > :global(button) {
    margin-block: calc((1lh - 24px) / 2);
  }
  .quiet:not(:hover, :focus-within) > :global(button) {
    opacity: 0;
  }
</style>
