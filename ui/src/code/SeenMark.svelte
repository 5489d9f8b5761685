<!-- Tells what a run saw from what only reading found, by word and icon. Neither is a verdict. -->
<script lang="ts">
  import CircleDashed from "@lucide/svelte/icons/circle-dashed";
  import CirclePlay from "@lucide/svelte/icons/circle-play";

  let { word, isSeen }: { word: string; isSeen: boolean } = $props();
  const Icon = $derived(isSeen ? CirclePlay : CircleDashed);
</script>

<span class="chip" data-tone={isSeen ? "accent" : "plain"}><Icon size={12} strokeWidth={2.3} />{word}</span>
