<script lang="ts">
  import type { CallLine } from "../model";
  import { inert, number } from "../text";

  let { call }: { call: CallLine } = $props();
  const { name, calls, most, refused, notable } = $derived(call);
</script>

<span class="column-call mono clip">{inert(name)}</span>
<span class="bar"><span style:width="{(100 * calls) / most}%"></span></span>
{#if refused > 0}<span class="chip" data-tone={notable ? "alert" : "plain"}>
    {number(refused)} blocked
  </span>{/if}
<span class="column-number">{number(calls)}</span>

<style>
  .bar {
    flex: 1;
  }
  .bar span {
    display: block;
    min-width: 2px;
    height: 6px;
    border-radius: var(--radius-mark);
    background: var(--accent);
    opacity: 0.55;
  }
</style>
