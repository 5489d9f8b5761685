<script lang="ts">
  import type { Snippet } from "svelte";
  import type { Icon as IconType } from "./status-styles";

  type Props = {
    title: string;
    icon: IconType;
    total: string;
    chips?: Snippet;
    /** The button that enlarges the panel. */
    children: Snippet;
  };
  let { title, icon: Icon, total, chips, children }: Props = $props();
</script>

<header>
  <span class="icon"><Icon size={16} /></span>
  <h2 class="clip">{title}</h2>
  <span class="total muted small clip" title={total}>{total}</span>
  {@render chips?.()}
  {@render children()}
</header>

<style>
  header {
    display: flex;
    flex: none;
    align-items: center;
    gap: 6px;
    height: 32px;
    padding: 0 4px 0 12px;
    border-bottom: 1px solid var(--line);
  }
  .icon {
    display: flex;
    margin-right: 2px;
    color: var(--accent);
  }
  .total {
    flex: 1;
    font-variant-numeric: tabular-nums;
  }
</style>
