<script lang="ts">
  import X from "@lucide/svelte/icons/x";

  let { disabled = false, onclick }: { disabled?: boolean; onclick: () => void } = $props();
</script>

<button
  class="icon-button"
  aria-label="Close"
  title={disabled ? "Stop it before you close it" : "Close"}
  {disabled}
  {onclick}
>
  <X size={16} />
</button>
