<!-- Draws only the rows in view, and follows the tail until the user scrolls away from it. -->
<script lang="ts" generics="T">
  import ArrowDown from "@lucide/svelte/icons/arrow-down";
  import Ellipsis from "@lucide/svelte/icons/ellipsis";
  import { tick, untrack, type Snippet } from "svelte";
  import { contextMenu, openMenu, type ContextMenu } from "../menus/context-menu";

  type Props = {
    label: string;
    /** The whole list or, with `total` and `offset`, the part that is loaded. */
    items: T[];
    total?: number;
    offset?: number;
    row: Snippet<[T]>;
    /** The columns' names, laid out as a row is. */
    headings?: Snippet;
    /** A row's menu, and what Ctrl-C copies of it. */
    rowMenu?: (item: T) => ContextMenu | Promise<ContextMenu>;
    selected: number;
    tail: boolean;
    /** Whether the list is still growing, so that there is a tail to go back to. */
    growing?: boolean;
    rowHeight?: number;
    onselect: (item: T) => void;
    /** A click on a row, or Enter or Space on the selected one. */
    onpress?: (item: T) => void;
    /** Asks for the rows that are needed. Null is for the last rows, however many there are by then. */
    onneed?: (from: number | null, rows: number) => void;
    /** The user has asked to follow the tail again, which a selection prevents. */
    onfollow?: () => void;
  };
  let {
    label,
    items,
    total = items.length,
    offset = 0,
    row,
    headings,
    rowMenu,
    selected,
    tail,
    growing = false,
    rowHeight = 26,
    onselect,
    onpress,
    onneed,
    onfollow,
  }: Props = $props();

  /** WebKit can't place anything exactly in a taller box, so past this height the scroll bar is scaled. */
  const TALLEST = 8_000_000;
  /** Rows are asked for in steps of this many. */
  const STRIDE = 16;
  const id = $props.id();
  let list: HTMLElement;
  let height = $state(0);
  let width = $state(0);
  let top = $state(0);
  let atEnd = $state(true);
  /** A row that the keyboard has moved to before it was loaded. */
  let pendingIndex = $state(-1);
  const fitting = $derived(Math.ceil(height / rowHeight));
  // The spare room at the end lets the top row be whole when the tail is in view.
  const extent = $derived(total * rowHeight + (height > rowHeight ? height % rowHeight : 0));
  const scrollRatio = $derived(extent > TALLEST ? (extent - height) / (TALLEST - height) : 1);
  const following = $derived(tail && atEnd && selected < 0 && pendingIndex < 0);
  const first = $derived(Math.max(0, Math.min(Math.floor(top / rowHeight), total - fitting) - 3));
  const drawn = $derived(Array.from({ length: Math.min(fitting + 6, total - first) }, (_, n) => first + n));

  function scrollTo(wanted: number) {
    top = wanted;
    // Until the next tick the list may have its old height. A scroll that fell short would be taken for the user's.
    void tick().then(() => list && (list.scrollTop = top / scrollRatio));
  }

  function bringIntoView(index: number) {
    const wanted = Math.min(index * rowHeight, Math.max(top, (index + 1) * rowHeight - height));
    if (wanted !== top) atEnd = wanted + height >= extent - rowHeight;
    scrollTo(wanted);
  }

  $effect(() => {
    const end = Math.max(0, extent - height);
    // A new scroll ratio moves the scroll bar, and leaves the rows where they are.
    if (following || scrollRatio > 1 || untrack(() => top) > end)
      untrack(() => scrollTo(following ? end : Math.min(top, end)));
  });
  $effect(() => {
    // A list that stops following its tail, as when it is sorted another way, starts from its top.
    if (!tail) untrack(() => atEnd && selected < 0 && scrollTo(0));
  });
  const target = $derived(pendingIndex < 0 ? selected : pendingIndex);
  $effect(() => {
    if (target >= 0 && height > 0) untrack(() => bringIntoView(target));
  });
  $effect(() => {
    if (following) onneed?.(null, fitting + 6);
    else onneed?.(Math.max(0, first - (first % STRIDE) - STRIDE), fitting + 6 + 3 * STRIDE);
  });
  $effect(() => {
    const item = pendingIndex < 0 ? undefined : items[Math.min(pendingIndex, total - 1) - offset];
    if (!item) return;
    pendingIndex = -1;
    untrack(() => onselect(item));
  });

  function onscroll() {
    // A scroll made above, to follow the tail, is reported late, when the tail may have moved on.
    if (Math.abs(list.scrollTop - top / scrollRatio) < 1) return;
    // A change of size scrolls too. The user's own scrolling, by wheel, bar or finger, is done over the list.
    if (following && !list.matches(":hover")) return scrollTo(top);
    top = list.scrollTop * scrollRatio;
    atEnd = top + height >= extent - (rowHeight * scrollRatio) / 2;
    pendingIndex = -1;
  }

  /** In a flood the tail would pull the list back before the first pixels of a scroll had counted. */
  function onwheel({ deltaY }: WheelEvent) {
    if (deltaY < 0 && top > 0) atEnd = false;
  }

  /** The menu of the row at `target` or, from the list itself, of the selected row. */
  async function menuAt(target: Element): Promise<ContextMenu | undefined> {
    const option = target.closest("[role=option]");
    const index = option ? Number(option.getAttribute("aria-posinset")) - 1 : selected;
    const item = items[index - offset];
    return item && rowMenu && { ...(await rowMenu(item)), anchor: document.getElementById(`${id}-${index}`) };
  }

  function onclick({ target }: MouseEvent, item: T) {
    // Text left selected elsewhere would be what Ctrl-C copies.
    getSelection()?.removeAllRanges();
    list.focus();
    const more = target instanceof Element && target.closest(".more");
    if (more) {
      const { left, bottom } = more.getBoundingClientRect();
      return void openMenu(more, { x: left, y: bottom });
    }
    onselect(item);
    onpress?.(item);
  }

  function onkeydown(event: KeyboardEvent) {
    const current = selected < 0 ? undefined : items[selected - offset];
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
    if (!step || total === 0) return;
    event.preventDefault();
    const topRow = Math.ceil(top / rowHeight);
    const from = target >= 0 ? target : step > 0 ? topRow - 1 : Math.min(total, topRow + fitting - 1);
    const index = Math.max(0, Math.min(total - 1, from + step));
    const item = items[index - offset];
    pendingIndex = item ? -1 : index;
    if (item) onselect(item);
  }
</script>

{#if headings}
  <div class={["headings muted", { "with-menu": rowMenu }]} aria-hidden="true">
    <div style:width="{width}px">{@render headings()}</div>
  </div>
{/if}
<div
  class={["list", { "with-menu": rowMenu }]}
  role="listbox"
  tabindex="0"
  aria-label={label}
  aria-activedescendant={drawn.includes(selected) && items[selected - offset]
    ? `${id}-${selected}`
    : undefined}
  bind:this={list}
  bind:clientHeight={height}
  bind:clientWidth={width}
  {@attach contextMenu(menuAt)}
  {onscroll}
  {onwheel}
  {onkeydown}
>
  <div class="extent" style:height="{Math.min(extent, TALLEST)}px">
    <div style:margin-top="{Math.round(top / scrollRatio + first * rowHeight - top)}px">
      {#each drawn as index, slot (slot)}
        {const item = $derived(items[index - offset])}
        {#if item}
          <button
            id="{id}-{index}"
            role="option"
            tabindex="-1"
            aria-selected={index === selected}
            aria-posinset={index + 1}
            aria-setsize={total}
            style:height="{rowHeight}px"
            onclick={(event) => onclick(event, item)}
          >
            {@render row(item)}
            <!-- An option can hold no button. The keyboard has the Menu key for this. -->
            {#if rowMenu}<span class="more" title="Copy and more" aria-hidden="true">
                <Ellipsis size={14} />
              </span>{/if}
          </button>
        {:else}
          <div style:height="{rowHeight}px"></div>
        {/if}
      {/each}
    </div>
  </div>
</div>
{#if growing && tail && !following && height >= rowHeight && top + height < extent - rowHeight}
  <div class="latest">
    <button
      class="chip"
      data-tone="accent"
      aria-label="Follow the latest in {label}"
      onclick={() => {
        [atEnd, pendingIndex] = [true, -1];
        onfollow?.();
        list.focus();
      }}
    >
      <ArrowDown size={12} />Latest
    </button>
  </div>
{/if}

<style>
  .list {
    flex: 1;
    min-height: 0;
    overflow: hidden auto;
    outline-offset: -2px;
    contain: strict;
  }
  /* The desktop's scroll bar floats over the rows' ends, and would take the clicks on their menu buttons. */
  .with-menu::-webkit-scrollbar {
    width: 10px;
  }
  .with-menu::-webkit-scrollbar-thumb {
    min-height: 28px;
    border: 2px solid transparent;
    border-radius: 99px;
    background: var(--line-strong) padding-box;
  }
  .with-menu::-webkit-scrollbar-thumb:hover {
    background-color: var(--edge);
  }
  .extent {
    display: flow-root;
    overflow: clip;
  }
  [role="option"],
  .headings div {
    position: relative;
    display: flex;
    align-items: center;
    gap: 8px;
    width: 100%;
    padding: 0 12px;
    font-size: var(--small);
    font-variant-numeric: tabular-nums;
    white-space: nowrap;
  }
  .headings {
    flex: none;
    height: 20px;
    border-bottom: 1px solid var(--line);
    background: var(--sunken);
    contain: strict;
  }
  .headings div {
    height: 100%;
    font-size: var(--tiny);
    font-weight: var(--medium);
  }
  .with-menu [role="option"],
  .with-menu.headings div {
    padding-right: 30px;
  }
  .more {
    position: absolute;
    right: 6px;
    display: grid;
    place-items: center;
    width: 22px;
    height: 20px;
    border-radius: var(--radius-mark);
    color: var(--muted);
    visibility: hidden;
  }
  :is(:hover, [aria-selected="true"]) > .more {
    visibility: visible;
  }
  /* A narrow list has no room to spare, so there the button covers the row's end. */
  @container (max-width: 340px) {
    .with-menu [role="option"],
    .with-menu.headings div {
      padding-right: 12px;
    }
    .more {
      background: var(--hover);
    }
  }
  .more:hover {
    background: var(--line);
    color: var(--ink);
  }
  [role="option"]:hover {
    background: var(--hover);
  }
  [role="option"][aria-selected="true"] {
    background: var(--accent-soft);
  }
  .latest {
    position: relative;
  }
  .latest button {
    position: absolute;
    bottom: 6px;
    left: 50%;
    translate: -50%;
    border-color: var(--accent);
  }
</style>
