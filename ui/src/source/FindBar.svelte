<script lang="ts">
  import ChevronDown from "@lucide/svelte/icons/chevron-down";
  import ChevronUp from "@lucide/svelte/icons/chevron-up";
  import X from "@lucide/svelte/icons/x";
  import { count, number } from "../text";
  import { MAX_FOUND } from "./find";

  /** `current` is the index of the selected match, or -1. */
  type Props = {
    query: string;
    total: number;
    current: number;
    onquery: (query: string) => void;
    onstep: (by: 1 | -1) => void;
    onclose: () => void;
  };
  let { query, total, current, onquery, onstep, onclose }: Props = $props();
  let input: HTMLInputElement;
  const all = $derived(total === MAX_FOUND ? `the first ${number(total)}` : number(total));

  export function focus() {
    input.focus();
    input.select();
  }
</script>

<div>
  <input
    class="input small"
    aria-label="Text to find"
    placeholder="Find in this file"
    spellcheck="false"
    bind:this={input}
    bind:value={() => query, onquery}
    onkeydown={({ key, shiftKey }) => key === "Enter" && onstep(shiftKey ? -1 : 1)}
  />
  <span class="muted small" role="status">
    {current >= 0 ? `${number(current + 1)} of ${all}` : query && count(total, "match", "matches")}
  </span>
  <button class="icon-button" aria-label="Previous match" disabled={!total} onclick={() => onstep(-1)}>
    <ChevronUp size={16} />
  </button>
  <button class="icon-button" aria-label="Next match" disabled={!total} onclick={() => onstep(1)}>
    <ChevronDown size={16} />
  </button>
  <button class="icon-button" aria-label="Stop finding" onclick={onclose}><X size={14} /></button>
</div>

<style>
  div {
    display: flex;
    align-items: center;
    gap: 2px;
    padding: 6px 6px 4px;
    border-bottom: 1px solid var(--line);
  }
  input {
    flex: 0 1 280px;
    height: 26px;
    padding: 0 8px;
  }
  span {
    margin: 0 auto 0 6px;
    font-variant-numeric: tabular-nums;
    white-space: nowrap;
  }
</style>
