<script lang="ts" generics="T">
  import Minus from "@lucide/svelte/icons/minus";
  import Plus from "@lucide/svelte/icons/plus";
  import type { Snippet } from "svelte";
  import { number } from "../text";

  type Props = {
    title: string;
    gone: T[];
    added: T[];
    same?: number;
    /** How many items that come with an upgrade are left out. */
    folded?: number;
    onunfold?: () => void;
    list: Snippet<[T[], boolean]>;
  };
  let { title, gone, added, same, folded = 0, onunfold, list }: Props = $props();
  const differs = $derived(gone.length + added.length > 0);
</script>

<section class="card" aria-label={title}>
  <header>
    <h3>{title}</h3>
    <p class="muted small">
      {[!differs && !folded && "No difference", same && `${number(same)} in both`]
        .filter(Boolean)
        .join(" · ")}
      {#if folded}<button class="link" onclick={onunfold}>
          Show {number(folded)} that came with the upgrade
        </button>{/if}
    </p>
  </header>
  {#if differs}
    <div class="stack" role="group" aria-label="Gone">
      <h4 class="muted small"><Minus size={14} />{gone.length ? number(gone.length) : "None"} gone</h4>
      {@render list(gone, false)}
    </div>
    <div class="stack" role="group" aria-label="New">
      <h4 class={["small", added.length ? "new" : "muted"]}>
        <Plus size={14} />{added.length ? number(added.length) : "None"} new
      </h4>
      {@render list(added, true)}
    </div>
  {/if}
</section>

<style>
  section {
    display: grid;
    grid-template-columns: repeat(2, minmax(0, 1fr));
  }
  header,
  h4 {
    display: flex;
    align-items: center;
    gap: 4px;
  }
  header {
    grid-column: 1 / -1;
    justify-content: space-between;
    padding: 9px 18px;
  }
  div {
    gap: 4px;
    padding: 10px 18px 14px;
    border-top: 1px solid var(--line);
  }
  div + div {
    border-left: 1px solid var(--line);
  }
  .new {
    color: var(--warn);
  }
</style>
