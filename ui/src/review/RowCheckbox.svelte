<!-- A checkbox within a row, for the mouse. The keyboard uses the one above the diff. -->
<script lang="ts">
  import Check from "@lucide/svelte/icons/check";
  import Minus from "@lucide/svelte/icons/minus";

  let { label, checked, ontick }: { label: string; checked: boolean | "mixed"; ontick: () => void } =
    $props();

  function tick(event: Event & { currentTarget: Element }) {
    event.stopPropagation();
    // The row would lose the focus, and the keys with it, once it is scrolled away.
    event.currentTarget.closest<HTMLElement>("[role=listbox]")?.focus();
    ontick();
  }
</script>

<span aria-hidden="true" title={label} data-ticked={checked} onclick={tick}>
  {#if checked === "mixed"}<Minus size={12} strokeWidth={3.5} />{:else if checked}<Check
      size={12}
      strokeWidth={3.5}
    />{/if}
</span>
{#if checked}<i class="spoken">{checked === "mixed" ? "partly ticked" : "ticked"}</i>{/if}

<style>
  span {
    position: relative;
    display: grid;
    flex: none;
    place-items: center;
    width: 15px;
    height: 15px;
    border: 1px solid var(--edge);
    border-radius: var(--radius-mark);
    background: var(--card);
  }
  span::after {
    content: "";
    position: absolute;
    inset: -6px;
  }
  span:not([data-ticked="false"]) {
    border-color: var(--accent);
    background: var(--accent);
    color: var(--on-accent);
  }
</style>
