<!-- A stored run in a list. Its parent lays it out in a row. -->
<script lang="ts">
  import CircleDot from "@lucide/svelte/icons/circle-dot";
  import CornerDownRight from "@lucide/svelte/icons/corner-down-right";
  import Pin from "@lucide/svelte/icons/pin";
  import { VERDICT_STYLES } from "../findings/verdict-styles";
  import type { RunSummary } from "../model";
  import { ago, describeWork } from "../stored/format";
  import { baseName, inert } from "../text";

  let { run, now, depth = 0 }: { run: RunSummary; now: number; depth?: number } = $props();
  const RUNNING = { word: "Running", Icon: CircleDot, tone: "accent" };
  const { word, Icon, tone } = $derived(run.verdict ? VERDICT_STYLES[run.verdict] : RUNNING);
</script>

{#if run.from}
  <span class="from muted" style:margin-left="{Math.min(depth, 5) * 18 - (depth && 10)}px">
    <CornerDownRight size={16} aria-label="Went on from another run" />
  </span>
{/if}
<span class="badge" data-tone={tone}><Icon size={16} /></span>
<span class="what">
  <span class="name">
    <strong class="clip">{inert(baseName(run.path))}</strong>
    {#if run.pinned}<Pin size={12} aria-label="Pinned" />{/if}
    {#if run.outcome?.kind === "interrupted"}<span class="chip" data-tone="warn">interrupted</span>{/if}
    {#if run.failure}<span class="failure muted small clip">{inert(run.failure)}</span>{/if}
  </span>
  <span class="mono muted clip">{inert(describeWork(run).slice(0, 300))}</span>
</span>
<span class="end small" data-tone={tone}>
  <b>{run.verdict ? word : "Running elsewhere"}</b>
  <span class="muted">{ago(run.started_at_ms, now)}</span>
</span>

<style>
  .from,
  .name {
    display: flex;
    align-items: center;
    gap: 6px;
    min-width: 0;
  }
  .badge {
    display: grid;
    flex: none;
    place-items: center;
    width: 32px;
    height: 32px;
    margin-right: 3px;
    border-radius: var(--radius-control);
    background: var(--tone-soft);
    color: var(--tone);
  }
  .what {
    display: grid;
    flex: 1;
    min-width: 0;
  }
  strong {
    font-size: var(--body);
    font-weight: var(--bold);
  }
  .failure {
    flex: 1;
  }
  .end {
    display: grid;
    text-align: right;
    white-space: nowrap;
  }
  b {
    color: var(--tone);
    font-weight: var(--bold);
  }
</style>
