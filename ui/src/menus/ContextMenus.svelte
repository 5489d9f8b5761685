<!-- Listens for what opens a menu or copies, and says what came of a copy. -->
<script lang="ts">
  import { copyOutcome } from "./clipboard.svelte";
  import { oncontextmenu, onkeydown } from "./context-menu";
</script>

<svelte:window {oncontextmenu} {onkeydown} />

<div aria-live="polite">
  {#if copyOutcome.current}
    {#key copyOutcome.current}
      <p class={["copy-outcome small", { failed: copyOutcome.current.failed }]}>
        {copyOutcome.current.message}
      </p>
    {/key}
  {/if}
</div>

<style>
  p {
    position: fixed;
    bottom: 20px;
    left: 50%;
    z-index: 60;
    padding: 6px 14px;
    border-radius: 99px;
    background: var(--ink);
    box-shadow: var(--lifted);
    color: var(--card);
    font-weight: var(--medium);
    pointer-events: none;
    translate: -50%;
  }
  .failed {
    background: var(--alert);
  }
</style>
