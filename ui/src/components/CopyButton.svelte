<!-- Copies an element's text. If the clipboard refuses it, the text stays selected. -->
<script lang="ts">
  import Check from "@lucide/svelte/icons/check";
  import Copy from "@lucide/svelte/icons/copy";

  let { target }: { target: HTMLElement | undefined } = $props();
  let copied = $state(false);

  function copy() {
    if (target) getSelection()?.selectAllChildren(target);
    copied = document.execCommand("copy");
    if (copied) getSelection()?.removeAllRanges();
    setTimeout(() => (copied = false), 2000);
  }
</script>

<button class="button" onclick={copy}>
  {#if copied}<Check size={14} />Copied{:else}<Copy size={14} />Copy{/if}
</button>
