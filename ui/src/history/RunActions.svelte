<script lang="ts">
  import Pin from "@lucide/svelte/icons/pin";
  import PinOff from "@lucide/svelte/icons/pin-off";
  import Trash from "@lucide/svelte/icons/trash-2";
  import type { RunSummary } from "../model";
  import type { AppState } from "../state/app.svelte";
  import { followUps } from "./follow-ups";

  let { app, run }: { app: AppState; run: RunSummary } = $props();
  let asking = $state(false);
  const pinning = $derived(run.pinned ? "Unpin" : "Pin");

  function remove() {
    asking = false;
    void app.remove(run.id);
  }
</script>

{#if asking}
  <footer class="asking" role="alert">
    <p>
      <strong>Delete this {run.pinned ? "pinned " : ""}run for good?</strong>
      Its record and its files are deleted. If you applied its changes, that can no longer be undone.
    </p>
    <button class="button" data-tone="alert" onclick={remove}>Delete the run</button>
    <!-- Cancel lies where Delete was, so that a double click deletes nothing. -->
    <button class="button" onclick={() => (asking = false)} {@attach (button) => button.focus()}>
      Cancel
    </button>
  </footer>
{:else}
  <footer>
    <button class="button" data-tone="accent" onclick={() => app.reopen(run.id)}>Open</button>
    {#each followUps(app, run.id, run.outcome) as { label, hint, disabled, run: onclick } (label)}
      <button class="button quiet" title={hint} {disabled} {onclick}>{label}</button>
    {/each}
    <span>
      <button
        class="icon-button"
        aria-label={pinning}
        title="{pinning}. A pinned run is never removed to make room."
        onclick={() => app.storedRuns.pin(run.id, !run.pinned)}
      >
        {#if run.pinned}<PinOff size={16} />{:else}<Pin size={16} />{/if}
      </button>
      <button class="icon-button" aria-label="Delete" title="Delete" onclick={() => (asking = true)}>
        <Trash size={16} />
      </button>
    </span>
  </footer>
{/if}

<style>
  footer,
  span {
    display: flex;
    align-items: center;
    gap: 8px;
  }
  footer {
    padding: 10px 12px;
    border-top: 1px solid var(--line);
  }
  footer:not(.asking) {
    flex-wrap: wrap;
    gap: 4px 0;
  }
  .asking {
    background: var(--alert-soft);
  }
  p {
    flex: 1;
  }
  span {
    margin-left: auto;
  }
</style>
