<script lang="ts">
  import Sliders from "@lucide/svelte/icons/sliders-horizontal";
  import type { Draft } from "../../state/draft.svelte";
  import { workshop } from "../../state/workshop.svelte";

  let { draft }: { draft: Draft } = $props();
  const use = (name: string) => (draft.profile = name);
</script>

<button class="link" onclick={() => (draft.vetting ? workshop.open() : workshop.open(draft.profile, use))}>
  <Sliders size={14} />Edit profiles…
</button>
