<script lang="ts">
  import ChevronRight from "@lucide/svelte/icons/chevron-right";
  import type { Example } from "../model";

  let { examples, onpick }: { examples: Example[]; onpick: (name: string) => void } = $props();
</script>

<section class="stack" aria-label="Examples">
  <h2 class="muted small">Or try an example. All are harmless.</h2>
  <div>
    {#each examples as { name, title, summary } (name)}
      <button class="card stack" data-example={name} onclick={() => onpick(name)}>
        <strong>{title}<ChevronRight size={16} /></strong>
        <span class="muted small">{summary}</span>
      </button>
    {/each}
  </div>
</section>

<style>
  h2 {
    font-weight: var(--medium);
    text-align: center;
  }
  div {
    display: grid;
    grid-auto-columns: minmax(0, 1fr);
    grid-auto-flow: column;
    gap: var(--gap);
  }
  button {
    gap: 4px;
    padding: 11px 10px 12px 14px;
  }
  button:hover {
    border-color: var(--accent);
  }
  strong {
    display: flex;
    align-items: center;
    justify-content: space-between;
    font-weight: var(--bold);
  }
  strong :global(svg) {
    color: var(--accent);
  }
</style>
