<!-- A stream's blocked, decoy and routine counts, which are also filters. -->
<script lang="ts">
  import type { View } from "../state/view.svelte";
  import { number } from "../text";

  let { view, seen }: { view: View; seen: { notable: number; routine: number; decoy?: number } } = $props();
</script>

{#if seen.notable > 0}
  <button
    class="chip"
    data-tone="alert"
    title="Show only these"
    aria-pressed={view.notableOnly}
    onclick={() => Object.assign(view, { notableOnly: !view.notableOnly, only: null })}
  >
    {number(seen.notable)} blocked
  </button>
{/if}
{#if seen.decoy}
  <button
    class="chip"
    data-tone="odd"
    title="Show only these"
    aria-pressed={view.only === "decoy"}
    onclick={() => Object.assign(view, { only: view.only ? null : "decoy", notableOnly: false })}
  >
    {number(seen.decoy)} decoy
  </button>
{/if}
{#if seen.routine > 0}
  <button
    class="chip"
    data-tone="plain"
    title="Ordinary activity, such as loading libraries"
    aria-pressed={view.routine}
    onclick={() => Object.assign(view, { routine: !view.routine, notableOnly: false, only: null })}
  >
    {number(seen.routine)} routine
  </button>
{/if}
