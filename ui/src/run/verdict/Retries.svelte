<!-- The report's offers: each runs the same thing again with one thing more allowed. -->
<script lang="ts">
  import RotateCw from "@lucide/svelte/icons/rotate-cw";
  import { describe } from "../../allowances";
  import type { Offer } from "../../model";
  import Few from "../../parts/Few.svelte";
  import Prose from "../../parts/Prose.svelte";
  import type { Desk } from "../../state/desk.svelte";
  import { inert } from "../../text";

  let { desk, offers }: { desk: Desk; offers: Offer[] } = $props();

  /** The run can end at any moment, and a click within this time was aimed at what was there before. */
  const STILL_MS = 800;
  let armed = $state(false);
  setTimeout(() => (armed = true), STILL_MS);
</script>

{#if offers.length > 0}
  <div class="stack" role="group" aria-label="Another try">
    <h3>Another try</h3>
    {#if !desk.draft}<p class="muted">To take one of these up, open the project and run it again.</p>{/if}
    <Few items={offers} first={3}>
      {#snippet row({ because, label, allowance })}
        <div class="offer stack">
          <p class="wrap"><Prose text={because} /></p>
          <button
            class="button"
            disabled={!armed || !desk.draft || desk.repeating}
            onclick={() => desk.again(allowance)}
          >
            <RotateCw size={14} /><span class="wrap">{inert(label)}</span>
          </button>
          <p class="muted small wrap">Adds: {inert(describe(allowance))}</p>
        </div>
      {/snippet}
    </Few>
  </div>
{/if}

<style>
  .offer {
    gap: 6px;
    padding: 10px 12px;
    border: 1px solid var(--line);
    border-radius: var(--radius-control);
    background: var(--sunken);
  }
  button {
    justify-self: start;
    height: auto;
    padding-block: 5px;
  }
</style>
