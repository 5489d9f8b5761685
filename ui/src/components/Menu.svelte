<!-- Draws the pop-up menu, inside the window wherever it was opened. -->
<script lang="ts">
  import { menu, type MenuItem } from "../state/menu.svelte";
  import { inert } from "../text";

  const MARGIN = 6;

  function place(list: HTMLElement) {
    const { x, y } = menu.current ?? { x: 0, y: 0 };
    list.style.left = `${Math.max(MARGIN, Math.min(x, innerWidth - list.offsetWidth - MARGIN))}px`;
    list.style.top = `${Math.max(MARGIN, Math.min(y, innerHeight - list.offsetHeight - MARGIN))}px`;
    list.querySelector<HTMLElement>("button:enabled")?.focus();
  }

  function onkeydown(event: KeyboardEvent & { currentTarget: HTMLElement }) {
    const buttons = [...event.currentTarget.querySelectorAll<HTMLElement>("button:enabled")];
    const at = buttons.findIndex((button) => button === document.activeElement);
    const to = { ArrowUp: at - 1, ArrowDown: at + 1, Home: 0, End: -1 }[event.key];
    if (to !== undefined) buttons.at(to % buttons.length)?.focus();
    else if (event.key === "Escape" || event.key === "Tab") menu.close();
    else return;
    event.preventDefault();
  }

  function pick(item: MenuItem) {
    menu.close();
    item.run();
  }

  function closeFromOutside({ target }: Event) {
    if (!(target instanceof Element && target.closest("[role=menu], [aria-haspopup][aria-expanded=true]")))
      menu.current = null;
  }
</script>

<svelte:window onpointerdowncapture={closeFromOutside} onresize={() => menu.close()} />

{#if menu.current}
  <section aria-label="Menu">
    <div class="card" role="menu" tabindex="-1" aria-label={menu.current.label} {onkeydown} {@attach place}>
      {#each menu.current.items as item, index (index)}
        <button role="menuitem" tabindex="-1" disabled={item.disabled} onclick={() => pick(item)}>
          <span class="clip">{inert(item.label)}</span>
          {#if item.hint}<span class="muted small clip">{inert(item.hint)}</span>{/if}
        </button>
      {/each}
    </div>
  </section>
{/if}

<style>
  div {
    position: fixed;
    z-index: 50;
    width: max-content;
    min-width: 180px;
    max-width: 380px;
    max-height: calc(100vh - 12px);
    padding: 4px;
    overflow: auto;
    border-color: var(--line-strong);
    box-shadow: var(--lifted);
  }
  button {
    display: grid;
    width: 100%;
    padding: 5px 10px;
    border-radius: var(--radius-control);
    font-weight: var(--medium);
    outline-offset: -2px;
  }
  .small {
    font-weight: 400;
  }
  button:enabled:hover {
    background: var(--hover);
  }
</style>
