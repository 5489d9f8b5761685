<!--
  A panel with one list and the selected row's details. Choosing a row enlarges it over its column, unless it is
  `fixed`.
-->
<script lang="ts">
  import type { Snippet } from "svelte";
  import type { TimelineLine } from "../model";
  import { keyOf } from "../record/attempts";
  import { countOf } from "../record/list-count";
  import { lineMenu } from "../menus/run-menus";
  import { contextMenu } from "../menus/context-menu";
  import Headings from "./Headings.svelte";
  import LineDetail from "./LineDetail.svelte";
  import LineRow from "./LineRow.svelte";
  import type { Run } from "../state/run.svelte";
  import type { ListView } from "../state/list-view.svelte";
  import { number } from "../text";
  import type { Icon } from "../components/status-styles";
  import EnlargeButton from "../components/EnlargeButton.svelte";
  import SizeButton from "../components/SizeButton.svelte";
  import PanelHeader from "../components/PanelHeader.svelte";
  import VirtualList from "../components/VirtualList.svelte";

  type Props = {
    run: Run;
    title: string;
    icon: Icon;
    view: ListView;
    /** What to say when there are no rows. */
    empty: string;
    tail?: boolean;
    fixed?: boolean;
    /** Shows only the heading, until the panel is enlarged. */
    folded?: boolean;
    row?: Snippet<[TimelineLine]>;
    chips?: Snippet;
    onselect?: (line: TimelineLine) => void;
    onpress?: (line: TimelineLine) => void;
  };
  let {
    run,
    title,
    icon,
    view,
    empty,
    tail = true,
    fixed = false,
    folded = false,
    row,
    chips,
    onselect,
    onpress,
  }: Props = $props();
  /** A lower panel needs all of its room for rows. */
  const LOWEST_WITH_HEADINGS = 100;
  let height = $state(LOWEST_WITH_HEADINGS);
  const { page, selectedLine, selectedIndex } = $derived(view);
  const { unfocused } = $derived(page.ranks);
  const narrowed = $derived(run.layout.selection.active);
  const reason = $derived.by(() => {
    if (view.text || view.only) return "No row matches the filter.";
    return narrowed && unfocused > 0 ? `The selection hides all ${number(unfocused)}.` : empty;
  });

  function select(line: TimelineLine) {
    view.selected = keyOf(line);
    view.large = !fixed;
    onselect?.(line);
  }
</script>

{#snippet headings()}<Headings list={view.request.list} />{/snippet}
{#snippet defaultRow(line: TimelineLine)}<LineRow {run} {line} />{/snippet}

<section
  class={["card", { large: view.large, fixed, folded: folded && !view.large }]}
  aria-label={title}
  bind:clientHeight={height}
>
  <PanelHeader {title} {icon} total={countOf(view.request, page)} {chips}>
    {#if fixed}
      <EnlargeButton name={title} />
    {:else}
      <SizeButton
        name={title}
        large={view.large}
        onclick={() => (view.large ? view.shrink() : (view.large = true))}
      />
    {/if}
  </PanelHeader>
  {#if view.large}
    <input
      placeholder="Filter this list. Rows are hidden, never discarded."
      aria-label="Filter {title}"
      spellcheck="false"
      bind:value={view.text}
    />
  {/if}
  {#if page.total > 0}
    <VirtualList
      label={title}
      items={page.lines}
      total={page.total}
      offset={page.from}
      row={row ?? defaultRow}
      headings={height < LOWEST_WITH_HEADINGS ? undefined : headings}
      rowMenu={(line) => lineMenu(run, line, view)}
      selected={selectedIndex}
      {tail}
      growing={run.phase !== "done"}
      {onpress}
      onselect={select}
      onneed={(from, lines) => Object.assign(view, { from, lines })}
      onfollow={() => (view.selected = null)}
    />
  {:else}
    <p class="empty muted small">{reason}</p>
  {/if}
  {#if selectedLine && view.selected !== null}
    {#key keyOf(selectedLine)}
      <!-- svelte-ignore a11y_no_noninteractive_tabindex (it scrolls) -->
      <aside
        class="stack"
        aria-label="Details"
        tabindex="0"
        {@attach contextMenu(() => lineMenu(run, selectedLine, view))}
      >
        <LineDetail {run} {view} line={selectedLine} />
      </aside>
    {/key}
  {/if}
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
  /* Beside another panel, an empty one is only as wide as its heading. */
  :global([data-direction="horizontal"] > [data-room="content"] > *) > section:not(.large) {
    width: calc(12 * var(--body) + 20px);
  }
  .folded > :global(:not(header)) {
    display: none;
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
    padding: 4px 12px;
    text-align: center;
  }
  aside {
    grid-auto-rows: max-content;
    max-height: max(62%, 100% - 176px);
    padding: 14px;
    overflow: auto;
    border-top: 1px solid var(--line);
    background: var(--sunken);
    outline-offset: -2px;
  }
  .fixed aside {
    max-height: 50%;
  }
</style>
