<script lang="ts">
  import type { Snippet } from "svelte";
  import { menu, type MenuItem } from "../state/menu.svelte";

  type Props = { label: string; items: () => MenuItem[]; class?: string; children: Snippet };
  let { label, items, class: kind = "button", children }: Props = $props();
  let button = $state<HTMLElement>();
  const isOpen = $derived(!!button && menu.current?.opener === button && menu.current.label === label);
</script>

<button
  class={kind}
  aria-label={label}
  title={label}
  aria-haspopup="menu"
  aria-expanded={isOpen}
  bind:this={button}
  onclick={({ currentTarget }) => (isOpen ? menu.close() : menu.openBelow(currentTarget, label, items()))}
>
  {@render children()}
</button>
