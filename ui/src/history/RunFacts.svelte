<script lang="ts">
  import { LOOKS } from "../findings/looks";
  import type { RunSummary } from "../model";
  import Facts from "../parts/Facts.svelte";
  import { date, ending, work } from "../stored/words";
  import { baseName, count, inert, size } from "../text";

  /** `label` says what part it plays, where there are two. */
  let { run, label }: { run: RunSummary; label?: string } = $props();
  const look = $derived(run.verdict && LOOKS[run.verdict]);
</script>

<header data-tone={look?.tone ?? "accent"}>
  <div>
    {#if label}<p class="muted small">{label}</p>{/if}
    <h2 class="clip">{inert(baseName(run.path))}</h2>
    <p class="mono muted clip" title={inert(work(run))}>{inert(work(run))}</p>
  </div>
  <strong>
    {#if look}<look.Icon size={20} />{look.word}{:else}Running elsewhere{/if}
  </strong>
</header>
<div class="facts">
  <Facts
    facts={[
      ["Path", run.path],
      ["Started", date(run.started_at_ms)],
      ["Outcome", ending(run)],
      ["Profile", !run.is_vetting && run.profile],
      ["Files", !!run.outcome && `${count(run.changes, "change")}, ${size(run.disk_bytes)} on disk`],
      ["Run", run.id],
    ]}
  />
</div>

<style>
  header,
  strong {
    display: flex;
    align-items: center;
    gap: 6px;
  }
  header {
    padding: 14px 18px;
    background: var(--tone-soft);
  }
  header div {
    flex: 1;
    min-width: 0;
  }
  h2,
  strong {
    font-size: var(--large);
    font-weight: var(--bold);
  }
  strong {
    color: var(--tone);
  }
  .facts {
    padding: 14px 18px;
  }
</style>
