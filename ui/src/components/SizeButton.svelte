<script lang="ts">
  import Maximize from "@lucide/svelte/icons/maximize-2";
  import Minimize from "@lucide/svelte/icons/minimize-2";

  let { name, large, onclick }: { name: string; large: boolean; onclick: () => void } = $props();
</script>

<button
  class="icon-button"
  aria-label="{large ? 'Shrink' : 'Enlarge'} {name}"
  title={large ? "Shrink (Esc)" : "Enlarge"}
  {onclick}
>
  {#if large}<Minimize size={14} />{:else}<Maximize size={14} />{/if}
</button>
