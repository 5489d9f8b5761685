<!-- The help. It floats beside the sidebar and below the top bar, so a run can be watched and stopped while it is open. -->
<script lang="ts">
  import X from "@lucide/svelte/icons/x";
  import { scrollable } from "../components/scrollable";
  import Tabs from "../components/Tabs.svelte";
  import { help } from "../state/help.svelte";
  import { menu } from "../state/menu.svelte";
  import Basics from "./Basics.svelte";
  import Keys from "./Keys.svelte";
  import Meanings from "./Meanings.svelte";

  const TOPICS = { Basics, "What words mean": Meanings, Keys };
  const NAMES = Object.keys(TOPICS) as (keyof typeof TOPICS)[];
  let chosen = $state<keyof typeof TOPICS>("Basics");
  const Topic = $derived(TOPICS[chosen]);

  function onkeydowncapture(event: KeyboardEvent) {
    // A menu, and a program in the terminal, keep their own Esc.
    const isTaken = menu.current || (event.target instanceof Element && event.target.closest(".xterm"));
    if (event.key !== "F1" && !(event.key === "Escape" && help.isOpen && !isTaken)) return;
    event.preventDefault();
    event.stopImmediatePropagation();
    if (!event.repeat) help.toggle();
  }

  const focusTab = (panel: HTMLElement) => panel.querySelector<HTMLElement>("[aria-selected=true]")?.focus();
</script>

<svelte:window {onkeydowncapture} />

{#if help.isOpen}
  <div class="anchor">
    <aside id="help" class="card" aria-label="Help" tabindex="-1" {@attach focusTab}>
      <div class="head">
        <h2>Help</h2>
        <button class="icon-button" aria-label="Close the help" title="Esc or F1" onclick={help.toggle}>
          <X size={16} />
        </button>
        <Tabs names={NAMES} bind:chosen />
      </div>
      {#key chosen}
        <section class="stack" aria-label={chosen} {@attach scrollable}><Topic /></section>
      {/key}
    </aside>
  </div>
{/if}

<style>
  .anchor {
    position: relative;
    z-index: 20;
  }
  aside {
    position: absolute;
    bottom: var(--gap);
    left: var(--gap);
    display: flex;
    flex-direction: column;
    width: 470px;
    height: min(600px, 100% - 100px);
    border-color: var(--line-strong);
    outline: 0;
    box-shadow: var(--lifted);
  }
  .head {
    display: grid;
    grid-template-columns: 1fr auto;
    align-items: center;
    gap: 6px;
    padding: 10px 16px 4px;
  }
  .head :global([role="tablist"]) {
    grid-column: 1 / -1;
  }
  h2 {
    font-size: var(--large);
  }
  section {
    padding: 4px 16px 16px;
    overflow: auto;
    outline-offset: -2px;
  }
  section :global(h3) {
    margin-top: 8px;
  }
</style>
