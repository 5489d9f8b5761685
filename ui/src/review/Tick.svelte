<!-- A checkbox within a row. The keyboard has the one beside the change itself. -->
<script lang="ts">
  import Check from "@lucide/svelte/icons/check";
  import Minus from "@lucide/svelte/icons/minus";

  let { label, checked, ontick }: { label: string; checked: boolean | "mixed"; ontick: () => void } =
    $props();

  function tick(event: Event) {
    event.stopPropagation();
    ontick();
  }
</script>

<span
  role="checkbox"
  tabindex="-1"
  aria-label={label}
  aria-checked={checked}
  onclick={tick}
  onkeydown={(event) => event.key === " " && tick(event)}
>
  {#if checked === "mixed"}<Minus size={11} strokeWidth={3.5} />{:else if checked}<Check
      size={11}
      strokeWidth={3.5}
    />{/if}
</span>

<style>
  span {
    position: relative;
    display: grid;
    flex: none;
    place-items: center;
    width: 15px;
    height: 15px;
    border: 1px solid var(--line-strong);
    border-radius: 4px;
    background: var(--card);
  }
  span::after {
    content: "";
    position: absolute;
    inset: -6px;
  }
  span:not([aria-checked="false"]) {
    border-color: var(--accent);
    background: var(--accent);
    color: var(--on-accent);
  }
</style>
