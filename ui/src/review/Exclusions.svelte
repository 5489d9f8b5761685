<!-- The conflicts that prevent keeping, the files left out, and those that the user has included by name. -->
<script lang="ts">
  import type { Exclusion } from "../model";
  import MessageText from "../components/MessageText.svelte";
  import { scrollable } from "../components/scrollable";
  import { MORE_EXCLUSIONS, type KeepFlow, type PendingKeep } from "../state/keep-flow.svelte";
  import { inert, number } from "../text";

  let { keepFlow, pending }: { keepFlow: KeepFlow; pending: PendingKeep } = $props();
  const { conflicts, left_out, set_id_dropped } = $derived(pending.summary.shown);
  const totals = $derived(pending.summary);
  const named = $derived(pending.named);
  const withoutSetId = $derived(
    set_id_dropped.map((path) => ({ path, reason: "Its set-id bit is dropped.", can_be_named: false })),
  );
</script>

{#snippet group(title: string, hint: string, tone: string, items: Exclusion[], total: number)}
  {#if items.length > 0}
    <div class="stack" role="group" aria-label={title} data-tone={tone}>
      <h3>{title} <span class="muted small">{number(total)}</span></h3>
      {#if hint}<p class="muted">{hint}</p>{/if}
      {#each items as { path, reason, can_be_named }, index (index)}
        {const action = $derived(items === named ? "Leave out" : "Include")}
        <div class="item">
          <p class="stack">
            <code class="wrap">{inert(path)}</code><span><MessageText text={reason} /></span>
          </p>
          {#if can_be_named && items !== conflicts}
            <button
              class="button"
              aria-label="{action} {inert(path)}"
              disabled={keepFlow.busy}
              onclick={(event) =>
                event.detail < 2 && keepFlow.include({ path, reason, can_be_named }, items !== named)}
            >
              {action}
            </button>
          {/if}
        </div>
      {/each}
      {#if total > items.length}
        {const left = $derived(total - items.length)}
        <p>
          <button class="link small" onclick={() => keepFlow.showMoreExclusions()}>
            Show {left > MORE_EXCLUSIONS ? `${MORE_EXCLUSIONS} more of ${number(left)}` : `${left} more`}
          </button>
        </p>
      {/if}
    </div>
  {/if}
{/snippet}

<div class="all stack" {@attach scrollable}>
  {@render group(
    "In the way",
    "Nothing can be kept while any of these is ticked.",
    "alert",
    conflicts,
    totals.conflicts,
  )}
  {@render group("Left out", "", "plain", left_out, totals.left_out)}
  {@render group("Kept with another mode", "", "plain", withoutSetId, totals.set_id_dropped)}
  {@render group("Included by name", "Belljar would have left these out.", "warn", named, named.length)}
  {#if conflicts.length + left_out.length + named.length === 0}
    <p class="muted">Nothing is left out. What you keep is outside the sandbox, and is not watched.</p>
  {/if}
</div>

<style>
  .all {
    grid-auto-rows: max-content;
    gap: 20px;
    padding: 14px 16px;
    overflow: auto;
  }
  .item {
    display: flex;
    align-items: center;
    justify-content: space-between;
    gap: 14px;
    padding: 9px 10px 9px 14px;
    border: 1px solid var(--line);
    border-radius: var(--radius-control);
    box-shadow: inset 3px 0 var(--tone);
    overflow-wrap: anywhere;
  }
  .item p {
    gap: 2px;
  }
  code {
    font-weight: var(--bold);
  }
</style>
