<script lang="ts" generics="T extends string">
  let { names, chosen = $bindable() }: { names: readonly T[]; chosen: T } = $props();

  /** Tab stops once in the list, and the arrows move within it. */
  function onkeydown(event: KeyboardEvent & { currentTarget: HTMLElement }, at: number) {
    const to = { ArrowLeft: at - 1, ArrowRight: at + 1, Home: 0, End: -1 }[event.key];
    if (to === undefined || event.altKey) return;
    event.preventDefault();
    const index = (to + names.length) % names.length;
    chosen = names[index] ?? chosen;
    event.currentTarget.parentElement?.querySelectorAll("button")[index]?.focus();
  }
</script>

<div role="tablist">
  {#each names as name, index (name)}
    <button
      role="tab"
      aria-selected={name === chosen}
      tabindex={name === chosen || !names.includes(chosen) ? 0 : -1}
      onclick={() => (chosen = name)}
      onkeydown={(event) => onkeydown(event, index)}
    >
      {name}
    </button>
  {/each}
</div>

<style>
  div {
    display: flex;
    padding: 2px;
    border-radius: var(--radius);
    background: var(--line);
  }
  button {
    flex: 1;
    padding: 3px 5px;
    border-radius: var(--radius-control);
    font-weight: var(--medium);
    text-align: center;
  }
  [aria-selected="true"] {
    background: var(--card);
    color: var(--accent);
    outline-offset: -2px;
    box-shadow: inset 0 0 0 1px var(--accent);
  }
</style>
