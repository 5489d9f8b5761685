<script lang="ts">
  import ArrowLeft from "@lucide/svelte/icons/arrow-left";
  import ChevronDown from "@lucide/svelte/icons/chevron-down";
  import ChevronUp from "@lucide/svelte/icons/chevron-up";
  import FolderTree from "@lucide/svelte/icons/folder-tree";
  import TextSearch from "@lucide/svelte/icons/text-search";
  import type { Snippet } from "svelte";
  import CopyButton from "../components/CopyButton.svelte";
  import Path from "../components/Path.svelte";
  import { contextMenu } from "../menus/context-menu";
  import { count } from "../text";
  import type { SourceBrowser } from "./browser.svelte";
  import type FilePane from "./FilePane.svelte";
  import type { SourceHistory } from "./source-history.svelte";

  type Props = { source: SourceBrowser; history?: SourceHistory; pane?: FilePane; actions?: Snippet };
  let { source, history, pane, actions }: Props = $props();
  const { file } = $derived(source);
  const marks = $derived(pane?.countMarks() ?? 0);
</script>

{#snippet button(label: string, keys: string, Icon: typeof ChevronUp, onclick: () => void)}
  <button class="icon-button" aria-label={label} title="{label} ({keys})" {onclick}>
    <Icon size={16} />
  </button>
{/snippet}

<div class="header">
  <button
    class="icon-button"
    aria-label="Files and search"
    title="{source.showsTree ? 'Hide' : 'Show'} the files and their search (Ctrl-Shift-F)"
    aria-pressed={source.showsTree}
    onclick={() => (source.showsTree = !source.showsTree)}
  >
    <FolderTree size={16} />
  </button>
  {#if history?.origin}
    <button class="link small" title="Go back (Esc)" onclick={() => history.back()}>
      <ArrowLeft size={14} />Back
    </button>
  {/if}
  <h2 {@attach contextMenu(() => ({ text: file?.path, label: "Copy the path" }))}>
    {#if file}<Path path={file.path} />{:else}Source{/if}
  </h2>
  {#if file}<CopyButton text={file.path} label="Copy the path" />{/if}
  <span class="count muted small">{marks > 0 ? count(marks, "marked line") : ""}</span>
  {#if marks > 0}
    {@render button("Previous marked line", "Shift-F8", ChevronUp, () => pane?.stepMark(-1))}
    {@render button("Next marked line", "F8", ChevronDown, () => pane?.stepMark(1))}
  {/if}
  {#if file?.content?.text}{@render button("Find in this file", "Ctrl-F", TextSearch, () =>
      pane?.openFind(),
    )}{/if}
  {@render actions?.()}
</div>

<style>
  .header {
    display: flex;
    align-items: center;
    gap: 2px;
    height: 36px;
    padding: 0 6px;
    border-bottom: 1px solid var(--line);
  }
  [aria-pressed="true"] {
    color: var(--accent);
  }
  .link {
    gap: 2px;
    padding: 4px 6px;
  }
  h2 {
    display: flex;
    min-width: 0;
    margin-left: 4px;
  }
  h2 :global(.name) {
    max-width: 100%;
    font-weight: var(--bold);
  }
  .count {
    flex: 1;
    min-width: 0;
    padding-right: 4px;
    overflow: hidden;
    text-align: right;
    text-overflow: ellipsis;
    white-space: nowrap;
  }
</style>
