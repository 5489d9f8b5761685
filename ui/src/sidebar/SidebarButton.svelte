<script lang="ts">
  import type { Icon } from "../components/status-styles";

  type Props = {
    label: string;
    Icon: Icon;
    folded: boolean;
    current?: boolean;
    expanded?: boolean;
    onclick: () => void;
  };
  let { label, Icon: Glyph, folded, current = false, expanded, onclick }: Props = $props();
</script>

<button
  class={{ folded }}
  aria-label={label}
  title={folded ? label : undefined}
  aria-current={current ? "page" : undefined}
  aria-expanded={expanded}
  {onclick}
>
  <Glyph size={16} />{#if !folded}{label}{/if}
</button>

<style>
  button {
    display: flex;
    align-items: center;
    gap: 14px;
    height: 32px;
    padding: 0 12px;
    border-radius: var(--radius-control);
    font-weight: var(--medium);
    outline-offset: -2px;
  }
  button:hover,
  button[aria-expanded="true"] {
    background: var(--hover);
  }
  button[aria-current] {
    background: var(--accent-soft);
    color: var(--accent);
  }
  .folded {
    justify-content: center;
  }
</style>
