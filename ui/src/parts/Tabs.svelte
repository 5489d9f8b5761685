<script lang="ts" generics="T extends string">
  let { names, chosen = $bindable() }: { names: readonly T[]; chosen: T } = $props();
</script>

<div role="tablist">
  {#each names as name (name)}
    <button role="tab" aria-selected={name === chosen} onclick={() => (chosen = name)}>{name}</button>
  {/each}
</div>

<style>
  div {
    display: flex;
    padding: 3px;
    border-radius: var(--radius);
    background: var(--line);
  }
  button {
    flex: 1;
    padding: 5px;
    border-radius: 7px;
    font-weight: 560;
    text-align: center;
  }
  [aria-selected="true"] {
    background: var(--card);
    color: var(--accent);
    outline-offset: -2px;
    box-shadow: inset 0 0 0 1px var(--accent);
  }
</style>
