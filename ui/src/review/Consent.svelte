<script lang="ts">
  import Note from "../parts/Note.svelte";
  import Spinner from "../parts/Spinner.svelte";
  import type { Keeper, Proposal } from "../state/keeper.svelte";
  import { count } from "../text";

  let { keeper, proposal }: { keeper: Keeper; proposal: Proposal } = $props();
  const { kept, left_out, needs_confirmation } = $derived(proposal.keeping);
  const applying = $derived(proposal.destination === null);
  const partial = $derived({
    message: `${count(left_out.length, "path")} would be left out.`,
    remedy: "The rest may not work alone. Include what you want, or go on with only the rest.",
  });
  const DANGER = {
    message: "This run was found dangerous.",
    remedy: "Its files may do the same outside the sandbox, where nothing stops them.",
  };
</script>

<footer class="stack">
  {#if needs_confirmation}
    <Note problem={DANGER} tone="alert">
      <label>
        <input type="checkbox" bind:checked={() => keeper.confirmed, (on) => (keeper.confirmed = on)} />
        I have read its findings, and still want these files
      </label>
    </Note>
  {/if}
  {#if left_out.length > 0 && kept.length > 0}<Note problem={partial} />{/if}
  {#if keeper.problem}<Note problem={keeper.problem} tone="alert" />{/if}
  <div>
    <button class="button" disabled={keeper.busy} onclick={() => keeper.cancel()}>Back to the changes</button>
    <p class="muted small">{applying ? "All or nothing, and it can be undone." : "All or nothing."}</p>
    {#if keeper.busy}<Spinner />{/if}
    <!-- It lies where the button that led here was, so the second half of a double click must not count. -->
    <button
      class="button"
      data-tone={needs_confirmation ? "alert" : "accent"}
      disabled={!keeper.allowed}
      onclick={(event) => event.detail < 2 && keeper.keep()}
    >
      {applying ? "Apply" : "Save"}
      {left_out.length > 0 ? "only" : ""}
      {count(kept.length, "change")}
    </button>
  </div>
</footer>

<style>
  footer {
    grid-column: 1 / -1;
    padding: 10px 12px;
    border-top: 1px solid var(--line);
  }
  div,
  label {
    display: flex;
    align-items: center;
    gap: 12px;
  }
  label {
    gap: 4px;
    width: fit-content;
    margin: 6px 0 0 -3px;
    font-weight: var(--bold);
  }
  p {
    flex: 1;
    text-align: right;
  }
</style>
