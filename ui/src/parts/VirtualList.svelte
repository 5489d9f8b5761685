<!-- Draws only the rows in view, and follows the tail until the user scrolls away from it. -->
<script lang="ts" generics="T">
  import type { Snippet } from "svelte";

  type Props = {
    label: string;
    items: T[];
    row: Snippet<[T]>;
    selected: number;
    tail: boolean;
    rowHeight?: number;
    onselect: (item: T) => void;
    /** A click on a row, or Enter or Space on the selected one. */
    onpress?: (item: T) => void;
  };
  let { label, items, row, selected, tail, rowHeight = 26, onselect, onpress }: Props = $props();

  const id = $props.id();
  let list: HTMLElement;
  let height = $state(0);
  let top = $state(0);
  let atEnd = true;
  const fitting = $derived(Math.ceil(height / rowHeight));
  // The spare room at the end lets the top row be whole when the tail is in view.
  const extent = $derived(items.length * rowHeight + (height % rowHeight));
  const first = $derived(Math.max(0, Math.min(Math.floor(top / rowHeight), items.length - fitting) - 3));

  $effect(() => {
    const end = Math.max(0, extent - height);
    if (tail && atEnd && selected < 0) top = list.scrollTop = end;
  });
  $effect(() => {
    if (selected >= 0 && height > 0)
      list.scrollTop = Math.min(
        selected * rowHeight,
        Math.max(list.scrollTop, (selected + 1) * rowHeight - height),
      );
  });

  function onscroll() {
    // A scroll made above, to follow the tail, is reported late, when the tail may have moved on.
    if (Math.abs(list.scrollTop - top) < 1) return;
    top = list.scrollTop;
    atEnd = top + height >= extent - rowHeight / 2;
  }

  function onkeydown(event: KeyboardEvent) {
    const current = items[selected];
    if (onpress && current && (event.key === "Enter" || event.key === " ")) {
      event.preventDefault();
      return onpress(current);
    }
    const steps: Record<string, number> = {
      ArrowDown: 1,
      ArrowUp: -1,
      PageDown: fitting,
      PageUp: -fitting,
      End: Infinity,
      Home: -Infinity,
    };
    const step = steps[event.key];
    const item = step && items[Math.max(0, Math.min(items.length - 1, selected + step))];
    if (!item) return;
    event.preventDefault();
    onselect(item);
  }
</script>

<div
  class="list"
  role="listbox"
  tabindex="0"
  aria-label={label}
  aria-activedescendant={selected < 0 ? undefined : `${id}-${selected}`}
  bind:this={list}
  bind:clientHeight={height}
  {onscroll}
  {onkeydown}
>
  <div style:height="{extent}px" style:padding-top="{first * rowHeight}px">
    {#each items.slice(first, first + fitting + 6) as item, offset (offset)}
      <button
        id="{id}-{first + offset}"
        role="option"
        tabindex="-1"
        aria-selected={first + offset === selected}
        style:height="{rowHeight}px"
        onclick={() => {
          const pressed = item;
          onselect(pressed);
          onpress?.(pressed);
          list.focus();
        }}
      >
        {@render row(item)}
      </button>
    {/each}
  </div>
</div>

<style>
  .list {
    flex: 1;
    min-height: 0;
    overflow: hidden auto;
    outline-offset: -2px;
    contain: strict;
  }
  button {
    display: flex;
    align-items: center;
    gap: 8px;
    width: 100%;
    padding: 0 12px;
    font-size: var(--small);
    font-variant-numeric: tabular-nums;
    white-space: nowrap;
  }
  button:hover {
    background: var(--hover);
  }
  [aria-selected="true"],
  [aria-selected="true"]:hover {
    background: var(--accent-soft);
  }
</style>
