<!-- The lines that a search of all files found, and what it left out. -->
<script lang="ts">
  import HighlightedText from "../components/HighlightedText.svelte";
  import MessageText from "../components/MessageText.svelte";
  import Path from "../components/Path.svelte";
  import VirtualList from "../components/VirtualList.svelte";
  import type { SourceMatch } from "../model";
  import { count } from "../text";
  import type { SourceBrowser } from "./browser.svelte";
  import { findAll } from "./find";

  let { source }: { source: SourceBrowser } = $props();
  const { search } = $derived(source);
  const { result, query } = $derived(search);
  const matches = $derived(result && "matches" in result ? result.matches : []);
  /** How much of a line is shown before its match. */
  const LEAD = 8;

  function onselect(match: SourceMatch) {
    search.selected = matches.indexOf(match);
    source.open(match.file, { line: match.line, find: query });
  }

  function excerpt({ text }: SourceMatch) {
    const line = text.trim().replace(/[ \t]+/g, " ");
    const [{ from, to } = { from: 0, to: 0 }] = findAll(line, query);
    return {
      text: from > LEAD ? `…${line.slice(from - LEAD)}` : line,
      highlights: to > from ? [line.slice(from, to)] : [],
    };
  }
</script>

<p class="muted small wrap" role="status">
  {#if search.isBusy || !result}
    Searching…
  {:else if "remedy" in result}
    <MessageText text="{result.message} {result.remedy}" />
  {:else}
    {count(matches.length, "line")} found.{result.is_cut
      ? " The search ended early, so there may be more."
      : ""}
    {#if result.unsearched > 0}
      At least {count(result.unsearched, "file was", "files were")} not searched in full{result.is_cut
        ? "."
        : ": binary, too large or unreadable."}
    {/if}
  {/if}
</p>
{#if matches.length > 0}
  <VirtualList
    label="Search results"
    items={matches}
    selected={search.selected}
    tail={false}
    rowHeight={42}
    {onselect}
    rowMenu={({ file, line, text }) => ({ text: `${file}:${line}: ${text.trim()}` })}
  >
    {#snippet row(match)}
      <span class="match">
        <Path path="{match.file}:{match.line}" />
        <span class="mono clip muted"><HighlightedText {...excerpt(match)} /></span>
      </span>
    {/snippet}
  </VirtualList>
{/if}

<style>
  p {
    padding: 2px 4px 4px 12px;
    white-space: normal;
  }
  .match {
    display: grid;
    min-width: 0;
  }
</style>
