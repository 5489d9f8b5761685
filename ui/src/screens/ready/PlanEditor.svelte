<script lang="ts">
  import Plus from "@lucide/svelte/icons/plus";
  import RotateCcw from "@lucide/svelte/icons/rotate-ccw";
  import { tick } from "svelte";
  import Spinner from "../../components/Spinner.svelte";
  import AccessSummary from "../../profiles/AccessSummary.svelte";
  import type { RunDraft } from "../../state/draft.svelte";
  import EditProfiles from "./EditProfiles.svelte";
  import PlanRow from "./PlanRow.svelte";
  import ScriptChoice from "./ScriptChoice.svelte";

  let { draft, onedit }: { draft: RunDraft; onedit: () => void } = $props();
  const { plan } = $derived(draft);
  const { profiles } = $derived(draft.profiles);
  /** The profile of every step, if they all have the same. */
  const shared = $derived(
    profiles.find(({ name }) => plan.rows.length > 0 && plan.rows.every(({ profile }) => profile === name)),
  );
  let list: HTMLElement;

  async function add() {
    plan.add(profiles[0]?.name ?? "");
    await tick();
    list.querySelector<HTMLElement>("li:last-child textarea")?.focus();
  }
</script>

<section class="stack" aria-label="Plan">
  {#if draft.preflight.pending}
    <p class="muted"><Spinner size={14} /> Working out the steps…</p>
  {:else if plan.rows.length === 0}
    <p class="muted">There is no step to run. Add one, or run one command.</p>
  {/if}
  <ol class="stack" bind:this={list}>
    {#each plan.rows as row, index (row.key)}<PlanRow
        {plan}
        {row}
        {index}
        {profiles}
        isProfileShown={!!shared}
      />{/each}
  </ol>
  <ScriptChoice {draft} />
  {#if shared}
    <div class="stack small" role="group" aria-label="Under this profile">
      <AccessSummary profile={shared} />
    </div>
  {/if}
  {#if !draft.preflight.pending}
    <p class="actions small">
      <button class="link" title="It starts on the files that the step before it left" onclick={add}>
        <Plus size={14} />Add a step
      </button>
      {#if plan.edited}
        <button class="link" onclick={() => plan.reset()}><RotateCcw size={14} />Undo my changes</button>
      {/if}
      <EditProfiles onclick={onedit} />
    </p>
  {/if}
</section>

<style>
  section {
    gap: 12px;
  }
  ol {
    gap: 10px;
    margin: 0;
    padding: 0;
  }
  .actions {
    display: flex;
    flex-wrap: wrap;
    justify-content: space-between;
    gap: 4px 10px;
  }
</style>
