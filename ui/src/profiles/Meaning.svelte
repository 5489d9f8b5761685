<!-- What the profile comes to, as it is edited. -->
<script lang="ts">
  import type { ProfileSheet } from "../model";
  import Few from "../parts/Few.svelte";
  import Note from "../parts/Note.svelte";
  import Prose from "../parts/Prose.svelte";
  import { scrollable } from "../parts/scrollable";
  import { inert } from "../text";
  import Grants from "./Grants.svelte";

  let { sheet }: { sheet: ProfileSheet } = $props();
  const { form, problem, proposal } = $derived(sheet);
</script>

<section class="stack" aria-label="What the code gets" {@attach scrollable}>
  {#each form?.risks ?? [] as risk (risk.remedy)}<Note
      problem={risk}
      tone={risk.grave ? "alert" : "warn"}
    />{/each}
  <h3>Under this profile, the code</h3>
  {#if form}
    <Grants profile={form.profile} />
  {:else if problem}
    <p class="muted">Can't be run, until this is mended:</p>
    <Note {problem} tone="alert" />
  {/if}
  {#if proposal}
    <div class="stack" role="group" aria-label="Made from a run">
      <h3>Made from a run</h3>
      <p class="muted">The least under which that run would have worked.</p>
      {#each proposal.caveats as caveat, index (index)}<p class="wrap"><Prose text={caveat} /></p>{/each}
      {#if proposal.left_out.length > 0}<h4>Left out</h4>{/if}
      <Few items={proposal.left_out} first={5}>
        {#snippet row({ what, why })}
          <p class="sheet small wrap"><code>{inert(what)}</code><br /><Prose text={why} /></p>
        {/snippet}
      </Few>
    </div>
  {/if}
</section>

<style>
  section {
    grid-auto-rows: max-content;
    gap: 12px;
    padding: 18px;
    overflow: auto;
    container: meaning / inline-size;
    border-left: 1px solid var(--line);
    background: var(--sunken);
  }
  div {
    padding-top: 14px;
    border-top: 1px solid var(--line);
  }
  code {
    font-weight: var(--bold);
  }
</style>
