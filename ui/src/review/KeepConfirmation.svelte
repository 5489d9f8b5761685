<script lang="ts">
  import Alert from "../components/Alert.svelte";
  import Spinner from "../components/Spinner.svelte";
  import type { KeepFlow, PendingKeep } from "../state/keep-flow.svelte";
  import { count } from "../text";

  let { keepFlow, pending }: { keepFlow: KeepFlow; pending: PendingKeep } = $props();
  const { kept, left_out } = $derived(pending.summary);
  const { needs_confirmation } = $derived(pending.summary.shown);
  const applying = $derived(pending.destination === null);
  const partial = $derived({
    message: `${count(left_out, "path")} would be left out.`,
    remedy: "The rest may not work alone. Include what you want, or go on with only the rest.",
  });
  const DANGER = {
    message: "This run was found dangerous.",
    remedy: "Its files may do the same outside the sandbox, where nothing stops them.",
  };
</script>

<footer class="stack">
  {#if needs_confirmation}
    <Alert problem={DANGER} tone="alert">
      <label>
        <input type="checkbox" bind:checked={() => keepFlow.confirmed, (on) => (keepFlow.confirmed = on)} />
        I have read its findings, and still want these files
      </label>
    </Alert>
  {/if}
  {#if left_out > 0 && kept > 0}<Alert problem={partial} />{/if}
  {#if keepFlow.problem}<Alert problem={keepFlow.problem} tone="alert" />{/if}
  <div>
    <button class="button" disabled={keepFlow.busy} onclick={() => keepFlow.cancel()}>
      Back to the changes
    </button>
    <p class="muted small">{applying ? "All or nothing, and it can be undone." : "All or nothing."}</p>
    {#if keepFlow.busy}<Spinner />{/if}
    <!-- This button lies where the one that led here was, so the second half of a double click must not count. -->
    <button
      class="button"
      data-tone={needs_confirmation ? "alert" : "accent"}
      disabled={!keepFlow.allowed}
      onclick={(event) => event.detail < 2 && keepFlow.keep()}
    >
      {applying ? "Apply" : "Save"}
      {left_out > 0 ? "only" : ""}
      {count(kept, "change")}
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
