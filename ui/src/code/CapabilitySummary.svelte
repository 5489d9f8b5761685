<!-- Before a run: for each capability that reading found, who has it. -->
<script lang="ts">
  import type { CodeReading } from "../model";
  import { CAPABILITIES, stateOf, tableRows } from "../record/code";
  import OverviewRow from "../run/verdict/OverviewRow.svelte";
  import { inert } from "../text";

  let { code }: { code: CodeReading } = $props();
  const rows = $derived(tableRows(code));
  const found = $derived(
    CAPABILITIES.map(({ capability, phrase }) => ({
      phrase,
      packages: rows.filter((row) => stateOf(row, capability)),
    })).filter(({ packages }) => packages.length > 0),
  );
</script>

{#if found.length + code.skipped.length > 0}
  <div class="sheet stack small" role="group" aria-label="What the code can do">
    <h3 class="small">What the code can do</h3>
    <dl>
      {#each found as { phrase, packages } (phrase)}
        <OverviewRow heading={phrase} items={packages}>
          {#snippet item({ name })}
            <span class={{ mono: name !== null }}>{inert(name ?? "The project")}</span>
          {/snippet}
        </OverviewRow>
      {/each}
      <OverviewRow heading="Skipped" items={code.skipped} first={1}>
        {#snippet item({ file, reason })}<span><code>{inert(file)}</code> {inert(reason)}.</span>{/snippet}
      </OverviewRow>
    </dl>
    <p class="muted">Honest code does these too. Reading can miss things, and an install may add more.</p>
  </div>
{/if}

<style>
  div {
    padding: 10px 12px;
  }
  dl {
    display: grid;
    grid-template-columns: fit-content(45%) minmax(0, 1fr);
    align-items: baseline;
    gap: 4px 16px;
  }
</style>
