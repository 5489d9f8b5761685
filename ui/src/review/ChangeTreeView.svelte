<script lang="ts">
  import ChevronDown from "@lucide/svelte/icons/chevron-down";
  import ChevronRight from "@lucide/svelte/icons/chevron-right";
  import FolderTree from "@lucide/svelte/icons/folder-tree";
  import EnlargeButton from "../components/EnlargeButton.svelte";
  import PanelHeader from "../components/PanelHeader.svelte";
  import StatusBadge from "../components/StatusBadge.svelte";
  import VirtualList from "../components/VirtualList.svelte";
  import type { ChangePage, ChangeRow } from "../model";
  import type { ReviewState } from "../state/review.svelte";
  import { inert, number } from "../text";
  import { fileItems, rowName, rowTitle } from "./change-text";
  import RowCheckbox from "./RowCheckbox.svelte";

  let { review, page }: { review: ReviewState; page: ChangePage } = $props();

  function rowMenu(row: ChangeRow) {
    const tick = {
      label: review.checked(row) === true ? "Untick" : "Tick to keep",
      run: () => review.tick(row),
    };
    return {
      text: row.path,
      label: "Copy the path",
      items: [...(row.change ? fileItems(row.change) : []), tick],
    };
  }
</script>

<section class="card" aria-label="Changes">
  <PanelHeader title="Changed files" icon={FolderTree} total="">
    <EnlargeButton name="Changed files" />
  </PanelHeader>
  <VirtualList
    label="Changes"
    items={page.rows}
    total={page.total}
    offset={page.from}
    selected={review.selectedIndex}
    tail={false}
    {rowMenu}
    onselect={(row) => (review.selected = row)}
    onpress={(row) => review.fold(row)}
    onneed={(from, rows) => review.need(from ?? 0, rows)}
  >
    {#snippet headings()}
      <span class="keep">Keep</span><span class="rest">Name</span>
      <span class="who">Process</span><span class="kind">Change</span>
    {/snippet}
    {#snippet row(node)}
      {const { path, depth, change, has_children, open, bulk, leaves } = $derived(node)}
      {const Chevron = $derived(open ? ChevronDown : ChevronRight)}
      <RowCheckbox
        label="Keep {inert(rowTitle(node))}"
        checked={review.checked(node)}
        ontick={() => review.tick(node)}
      />
      <span class="fold muted" style:margin-left="{Math.min(depth, 10) * 14}px">
        {#if has_children}<Chevron size={14} />{/if}
      </span>
      <span class={["clip", depth ? "mono" : "area"]} title={inert(path)}>
        {inert(rowName(node))}{depth && (has_children || change?.type === "directory") ? "/" : ""}
      </span>
      <span class="rest muted">
        {#if has_children}{number(leaves)}{bulk ? " · bulk" : ""}{/if}
      </span>
      {#if change}
        <span class="who muted clip">{inert(change.by?.name ?? "")}</span>
        <StatusBadge name={change.change} />
      {/if}
    {/snippet}
  </VirtualList>
</section>

<style>
  section {
    display: flex;
    flex-direction: column;
    overflow: hidden;
    container-type: inline-size;
  }
  .keep {
    width: 33px;
  }
  .fold {
    display: flex;
    flex: none;
    width: 10px;
  }
  .area {
    font-size: var(--body);
    font-weight: var(--bold);
  }
  .rest {
    flex: 1;
  }
  .who {
    flex: none;
    width: 18cqw;
  }
  .kind {
    width: 74px;
  }
  /* The diff's pane names the process too. */
  @container (width < 360px) {
    .who {
      display: none;
    }
  }
</style>
