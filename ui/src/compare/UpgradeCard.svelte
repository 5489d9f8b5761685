<!-- One kind of difference between two versions. It is left out if there is none. -->
<script lang="ts">
  import type { Snippet } from "svelte";
  import { number } from "../text";

  type Props = { title: string; changed: number; same?: number; children: Snippet };
  let { title, changed, same = 0, children }: Props = $props();
</script>

{#if changed > 0}
  <section class="card" aria-label={title}>
    <header>
      <h3>{title}</h3>
      {#if same > 0}<p class="muted small">{number(same)} unchanged</p>{/if}
    </header>
    <div class="stack">{@render children()}</div>
  </section>
{/if}

<style>
  header {
    display: flex;
    align-items: center;
    justify-content: space-between;
    padding: 9px 18px;
  }
  div {
    gap: 6px;
    padding: 10px 18px 14px;
    border-top: 1px solid var(--line);
  }
</style>
