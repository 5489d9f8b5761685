<!-- The list and detail of one stream. Choosing a row enlarges it over its column. -->
<script lang="ts" generics="T">
  import type { Snippet } from "svelte";
  import type { View } from "../state/view.svelte";
  import type { Icon } from "./marks";
  import PanelHeader from "./PanelHeader.svelte";
  import VirtualList from "./VirtualList.svelte";

  type Props = {
    title: string;
    icon: Icon;
    view: View;
    total: number;
    items: T[];
    key: (item: T) => string | number;
    /** What to say when there are no rows. */
    empty: string;
    /** What the window no longer holds, if anything. */
    caveat?: string | false;
    tail?: boolean;
    row: Snippet<[T]>;
    detail: Snippet<[T]>;
    chips?: Snippet;
    onpress?: (item: T) => void;
  };
  let {
    title,
    icon,
    view,
    total,
    items,
    key,
    empty,
    caveat,
    tail = true,
    row,
    detail,
    chips,
    onpress,
  }: Props = $props();
  const selected = $derived(
    view.selected === null ? -1 : items.findIndex((item) => key(item) === view.selected),
  );
  const chosen = $derived(items[selected]);
</script>

<svelte:window onkeydown={(event) => event.key === "Escape" && view.shrink()} />

<section class={["card", { large: view.large }]} aria-label={title}>
  <PanelHeader
    {title}
    {icon}
    {total}
    {chips}
    large={view.large}
    ontoggle={() => (view.large ? view.shrink() : (view.large = true))}
  />
  {#if view.large}
    <input
      placeholder="Filter by any word. Rows are hidden, never discarded."
      aria-label="Filter {title}"
      spellcheck="false"
      bind:value={view.text}
    />
  {/if}
  {#if items.length > 0}
    <VirtualList
      label={title}
      {items}
      {row}
      {selected}
      {tail}
      {onpress}
      onselect={(item) => view.select(key(item))}
    />
  {:else}
    <p class="empty muted small">
      {view.text || view.notableOnly || view.only ? "No row matches the filter." : empty}
    </p>
  {/if}
  {#if caveat}<p class="caveat small">{caveat}</p>{/if}
  {#if chosen}{#key view.selected}<aside class="stack" aria-label="Details">
        {@render detail(chosen)}
      </aside>{/key}{/if}
</section>

<style>
  section {
    display: flex;
    flex-direction: column;
    min-width: 0;
    min-height: 0;
    overflow: hidden;
    container-type: inline-size;
  }
  .large {
    position: absolute;
    inset: 0;
    z-index: 12;
  }
  input {
    padding: 7px 12px;
    border: 0;
    border-bottom: 1px solid var(--line);
    background: var(--sunken);
    outline-offset: -2px;
  }
  .empty {
    flex: 1;
    display: grid;
    place-items: center;
    padding: 4px 24px;
    text-align: center;
  }
  .caveat {
    padding: 3px 12px;
    background: var(--warn-soft);
  }
  aside {
    grid-auto-rows: max-content;
    max-height: max(62%, 100% - 176px);
    padding: 14px;
    overflow: auto;
    border-top: 1px solid var(--line);
    background: var(--sunken);
  }
</style>
