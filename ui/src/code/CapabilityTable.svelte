<!-- What the project and each dependency can do and did. A row unfolds to its places. -->
<script lang="ts">
  import type { CodeReading, RunSubject } from "../model";
  import { CAPABILITIES, nameOf, tableRows, withoutRow } from "../record/code";
  import { matcher, number } from "../text";
  import PackageRow from "./PackageRow.svelte";

  let { subject, code }: { subject: RunSubject; code: CodeReading } = $props();
  const FIRST = 8;
  const MORE = 100;
  let most = $state(FIRST);
  let filter = $state("");
  const rows = $derived(tableRows(code));
  const matches = $derived(matcher(filter));
  const chosen = $derived(rows.filter((row) => matches(nameOf(row))));
  const left = $derived(chosen.length - most);
  const rest = $derived(withoutRow(code));
</script>

<div class="stack" role="group" aria-label="What the code can do">
  <h2>What the code can do, and did</h2>
  <p class="muted">
    What it can do was found by reading JavaScript, Python and shell, which can miss things. What it did is
    what the run traced to its lines, even if that was blocked.
  </p>
  {#if rows.length > FIRST}
    <input
      class="input"
      type="search"
      aria-label="Find a package"
      placeholder="Find a package"
      bind:value={filter}
    />
  {/if}
  {#if chosen.length > 0}
    <table class="small">
      <thead>
        <tr>
          <th class="muted" scope="col">Package</th>
          {#each CAPABILITIES as { capability, column, phrase } (capability)}
            <th class="muted" scope="col" title={phrase}>{column}</th>
          {/each}
        </tr>
      </thead>
      <tbody>
        {#each chosen.slice(0, most) as row (row)}<PackageRow {subject} code={row} />{/each}
      </tbody>
    </table>
  {:else if filter}
    <p class="muted" role="status">No package of that name has a row.</p>
  {/if}
  {#if left > 0}
    <p>
      <button class="link small" onclick={() => (most += MORE)}>
        Show {left > MORE ? `${MORE} more of ${number(left)}` : `${left} more`}
      </button>
    </p>
  {/if}
  {#if rest}<p class="muted small">{rest}</p>{/if}
</div>

<style>
  input {
    max-width: 280px;
  }
  table {
    width: 100%;
    border-collapse: collapse;
    table-layout: fixed;
  }
  th {
    padding: 4px 0;
    font-weight: var(--medium);
    text-align: left;
  }
  th + th {
    width: 11%;
  }
  th:nth-child(4) {
    width: 14%;
  }
</style>
