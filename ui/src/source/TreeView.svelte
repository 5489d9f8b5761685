<script lang="ts">
  import VirtualList from "../components/VirtualList.svelte";
  import type { ContextMenu } from "../menus/context-menu";
  import type { SourceBrowser } from "./browser.svelte";
  import { isPath, type TreeRow } from "./file-tree.svelte";
  import TreeEntry from "./TreeEntry.svelte";

  let { source }: { source: SourceBrowser } = $props();
  const { tree } = $derived(source);
  const { rows } = $derived(tree);
  const selected = $derived.by(() => {
    const wanted = tree.selected;
    return rows.findIndex(({ key }) => key === wanted);
  });

  function onpress(row: TreeRow) {
    if (row.kind === "folder") tree.toggle(row.key);
    else if (row.kind === "dropped") source.openDropped(row.file);
    else if (row.kind === "more") void tree.readMore(row.folder);
    else if (row.kind !== "note") source.open(row.key);
  }

  function rowMenu(row: TreeRow): ContextMenu {
    if (row.kind === "dropped") return { text: row.file.sha256 ?? "", label: "Copy its SHA-256" };
    return isPath(row.key) ? { text: row.key, label: "Copy the path" } : {};
  }

  /** Right opens a folder and then enters it. Left closes it, or goes to the folder above. */
  function onkeydown(event: KeyboardEvent) {
    const row = rows[selected];
    const opens = event.key === "ArrowRight";
    if (!row || event.altKey || (!opens && event.key !== "ArrowLeft")) return;
    event.preventDefault();
    if (row.kind === "folder" && tree.isOpen(row.key) !== opens) return tree.toggle(row.key);
    const isParent = ({ depth }: TreeRow, index: number) => index < selected && depth < row.depth;
    const next = !opens ? rows.findLast(isParent) : row.kind === "folder" ? rows[selected + 1] : undefined;
    if (next) tree.selected = next.key;
  }
</script>

<div role="presentation" {onkeydown}>
  <VirtualList
    label="Project files"
    items={rows}
    {selected}
    tail={false}
    rowHeight={24}
    onselect={({ key }) => (tree.selected = key)}
    {onpress}
    {rowMenu}
  >
    {#snippet row(row)}
      <TreeEntry {row} isOpen={tree.isOpen(row.key)} mark={source.markedPaths.get(row.key)} />
    {/snippet}
  </VirtualList>
</div>

<style>
  div {
    display: contents;
  }
</style>
