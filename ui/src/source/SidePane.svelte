<!-- The search field, over the tree or the search's results. -->
<script lang="ts">
  import type { SourceBrowser } from "./browser.svelte";
  import SearchResults from "./SearchResults.svelte";
  import TreeView from "./TreeView.svelte";

  let { source }: { source: SourceBrowser } = $props();
  const { search } = $derived(source);
  let pane: HTMLElement;
  let input: HTMLInputElement;

  export function focusSearch() {
    input.focus();
    input.select();
  }

  function onkeydown(event: KeyboardEvent) {
    if (event.key === "Escape" && search.query) void search.find("");
    else if (event.key === "ArrowDown" || event.key === "Enter")
      pane.querySelector<HTMLElement>("[role=listbox]")?.focus();
    else return;
    event.preventDefault();
  }
</script>

<div bind:this={pane}>
  <input
    class="input small"
    aria-label="Search all files"
    placeholder="Search all files"
    spellcheck="false"
    bind:this={input}
    bind:value={() => search.query, (query) => void search.find(query)}
    {onkeydown}
  />
  {#if search.query}<SearchResults {source} />{:else}<TreeView {source} />{/if}
</div>

<style>
  div {
    display: flex;
    flex-direction: column;
    min-height: 0;
  }
  input {
    flex: none;
    height: 26px;
    margin: 6px 0 4px 6px;
    padding: 0 8px;
  }
</style>
