<script lang="ts">
  import Sliders from "@lucide/svelte/icons/sliders-horizontal";

  let { onclick }: { onclick: () => void } = $props();
</script>

<button class="link small" {onclick}><Sliders size={14} />Edit profiles…</button>
