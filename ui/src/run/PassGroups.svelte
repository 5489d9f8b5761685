<!-- The passes that have begun, by kind. How one ended is no news, so only the one under way stands out. -->
<script lang="ts">
  import CircleDot from "@lucide/svelte/icons/circle-dot";
  import Flag from "@lucide/svelte/icons/flag";
  import { PASS_NAMES, type PassGroup } from "../record/steps";
  import { inert } from "../text";

  let { groups, isOver }: { groups: PassGroup[]; isOver: boolean } = $props();
</script>

<ol aria-label="Passes">
  {#each groups as { kind, labels, isCurrent } (kind)}
    {const isRunning = $derived(isCurrent && !isOver)}
    {const Icon = $derived(isRunning ? CircleDot : Flag)}
    <li
      class="card small"
      data-tone={isRunning ? "accent" : "plain"}
      aria-current={isRunning && "step"}
      title={labels.map(inert).join("\n")}
    >
      <Icon size={14} color="var(--tone)" />
      <strong class={{ spoken: !isOver && !isRunning }}>{PASS_NAMES[kind]}</strong>
      <span class="muted">{labels.length}</span>
    </li>
  {/each}
</ol>

<style>
  ol,
  li {
    display: flex;
    flex: none;
    align-items: center;
    gap: 6px;
  }
  ol {
    margin: 0;
    padding: 0;
  }
  li {
    height: 26px;
    padding: 0 9px;
    border-radius: var(--radius-control);
  }
  [aria-current="step"] {
    border-color: var(--accent);
    background: var(--accent-soft);
  }
  strong {
    font-weight: var(--bold);
  }
</style>
