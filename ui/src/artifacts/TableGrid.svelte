<!-- The first rows of a table. Every cell is plain text. -->
<script lang="ts">
  import { scrollable } from "../components/scrollable";
  import type { TableExcerpt } from "../model";
  import { inert, inertLines } from "../text";
  import { isNumber, shownColumns, splitHeading } from "./describe";

  let { table, path }: { table: TableExcerpt; path: string } = $props();
  const { heading, body } = $derived(splitHeading(table));
  const columns = $derived(
    Array.from({ length: shownColumns(table) }, (_, index) => ({
      index,
      numeric: body.every((row) => !row[index] || isNumber(row[index])),
    })),
  );
  const shown = (cell = "") => inertLines(cell.replaceAll("\r\n", "\n"));
</script>

<div {@attach scrollable}>
  <table class="mono" aria-label="The table in {inert(path)}">
    {#if heading}
      <thead>
        <tr>
          {#each columns as { index, numeric } (index)}
            {const name = $derived(shown(heading[index]))}
            <svelte:element this={name.trim() ? "th" : "td"} class={{ numeric }}>{name}</svelte:element>
          {/each}
        </tr>
      </thead>
    {/if}
    <tbody>
      {#each body as row, at (at)}
        <tr>
          {#each columns as { index, numeric } (index)}<td class={{ numeric }}>{shown(row[index])}</td>{/each}
        </tr>
      {/each}
    </tbody>
  </table>
</div>

<style>
  div {
    max-height: var(--most-height);
    overflow: auto;
    background: var(--sunken);
  }
  table {
    width: max-content;
    min-width: 100%;
    border-spacing: 0;
  }
  tr > * {
    max-width: 40ch;
    padding: 3px 10px;
    border: solid var(--line);
    border-width: 0 1px 1px 0;
    overflow: hidden;
    overflow-wrap: anywhere;
    text-align: left;
    vertical-align: top;
    white-space: pre-wrap;
  }
  tr > :last-child {
    border-right: 0;
  }
  thead tr > * {
    position: sticky;
    top: 0;
    background: var(--hover);
    font-weight: var(--bold);
  }
  .numeric {
    text-align: right;
  }
</style>
