<!-- The first few attempts of a group. Each leads to its detail. -->
<script lang="ts">
  import ChevronRight from "@lucide/svelte/icons/chevron-right";
  import Mark from "../parts/Mark.svelte";
  import Path from "../parts/Path.svelte";
  import type { Attempt } from "../record/attempts";
  import { shorten, subject, verb } from "../record/describe";
  import { inert } from "../text";

  type Props = {
    heading: string;
    attempts: Attempt[];
    home: string;
    onall: () => void;
    onone: (seq: number) => void;
  };
  let { heading, attempts, home, onall, onone }: Props = $props();
  const SHOWN = 4;
</script>

<div>
  <button class="all" onclick={onall}>
    {heading}<span class="muted">Show all</span><ChevronRight size={14} />
  </button>
  {#each attempts.slice(0, SHOWN) as { event, who } (event.seq)}
    <button onclick={() => onone(event.seq)}>
      <Mark name={event.result} />
      <span class="verb muted">{verb(event)}</span>
      <Path path={shorten(subject(event), home)} />
      <span class="who muted clip">{inert(who)}</span>
    </button>
  {/each}
</div>

<style>
  div {
    overflow: hidden;
    border: 1px solid var(--line);
    border-radius: 8px;
  }
  button {
    display: flex;
    align-items: center;
    gap: 8px;
    width: 100%;
    height: 26px;
    padding: 0 10px;
    font-size: var(--small);
    outline-offset: -2px;
  }
  .all {
    gap: 2px;
    background: var(--sunken);
    font-weight: 600;
  }
  .all span {
    margin-left: auto;
    font-weight: 400;
  }
  button:hover {
    background: var(--hover);
  }
  .verb {
    flex: none;
    width: 48px;
  }
  .who {
    max-width: 90px;
  }
</style>
