<!-- What a change did to a file's contents. Lines wrap, so nothing lies off to the right. -->
<script lang="ts">
  import type { FileDiff } from "../model";
  import EmptyState from "../components/EmptyState.svelte";
  import MessageText from "../components/MessageText.svelte";
  import { scrollable } from "../components/scrollable";
  import { contextMenu, copyItem } from "../menus/context-menu";
  import { diffText, numberLines } from "../stored/format";
  import { number } from "../text";
  import { fileItems } from "./change-text";
  import DiffRow from "./DiffRow.svelte";

  let { file }: { file: FileDiff } = $props();
  const AT_ONCE = 400;
  const { contents } = $derived(file);
  const lines = $derived(contents.kind === "text" ? numberLines(contents.hunks) : []);
  let shown = $state(AT_ONCE);

  function menuAt(target: Element) {
    const row = target.closest("li");
    const line = row && lines[[...(row.parentElement?.children ?? [])].indexOf(row)];
    const items = [
      ...(line?.text ? [copyItem("Copy this line", line.text)] : []),
      copyItem("Copy the path", file.path),
      ...fileItems(file),
    ];
    return { text: diffText(lines), lines: true, label: "Copy the diff", items };
  }
</script>

{#if lines.length > 0}
  <div {@attach scrollable} {@attach contextMenu(menuAt)}>
    <ol class="mono" aria-label="Diff">
      {#each lines.slice(0, shown) as line, index (index)}<DiffRow {line} />{/each}
    </ol>
  </div>
  {#if lines.length > shown}
    <p class="more small">
      {number(lines.length - shown)} more lines are not shown.
      <button class="link" onclick={() => (shown *= 2)}>Show more</button>
    </p>
  {/if}
{:else if contents.kind === "unknown"}
  <EmptyState><span>There is no diff. <MessageText text={contents.reason} /></span></EmptyState>
{:else if contents.kind === "binary"}
  <EmptyState>It is not text, so there is no diff.</EmptyState>
{:else if file.type === "file"}
  <EmptyState>{contents.kind === "same" ? "Its contents are the same." : "It is empty."}</EmptyState>
{/if}

<style>
  div {
    flex: 1;
    overflow: auto;
    border-top: 1px solid var(--line);
    background: var(--sunken);
  }
  ol {
    margin: 0;
    padding: 6px 0;
    line-height: 1.6;
    tab-size: 4;
  }
  .more {
    padding: 5px 14px;
    background: var(--warn-soft);
  }
</style>
