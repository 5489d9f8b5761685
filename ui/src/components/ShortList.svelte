<!-- The first few items of a group, under a heading that leads to all of them. -->
<script lang="ts" generics="T">
  import ChevronRight from "@lucide/svelte/icons/chevron-right";
  import type { Snippet } from "svelte";
  import { contextMenu, type ContextMenu } from "../menus/context-menu";

  type Props = {
    heading: string;
    items: T[];
    row: Snippet<[T]>;
    rowMenu: (item: T) => ContextMenu | Promise<ContextMenu>;
    onshowall: () => void;
    onpick: (item: T) => void;
  };
  let { heading, items, row, rowMenu, onshowall, onpick }: Props = $props();
  const SHOWN = 4;
</script>

<div>
  <button class="all" onclick={onshowall}>
    {heading}<span class="muted">Show all</span><ChevronRight size={14} />
  </button>
  {#each items.slice(0, SHOWN) as item, index (index)}
    <button onclick={() => onpick(item)} {@attach contextMenu(() => rowMenu(item))}>
      {@render row(item)}
    </button>
  {/each}
</div>

<style>
  div {
    overflow: hidden;
    border: 1px solid var(--line);
    border-radius: var(--radius-control);
  }
  button {
    display: flex;
    align-items: center;
    gap: 8px;
    width: 100%;
    height: 26px;
    padding: 0 10px;
    font-size: var(--small);
    outline-offset: -2px;
  }
  .all {
    gap: 2px;
    background: var(--sunken);
    font-weight: var(--bold);
  }
  .all span {
    margin-left: auto;
    font-weight: 400;
  }
  button:hover {
    background: var(--hover);
  }
</style>
