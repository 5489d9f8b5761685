<script lang="ts">
  import Pause from "@lucide/svelte/icons/pause";
  import Pencil from "@lucide/svelte/icons/pencil";
  import Play from "@lucide/svelte/icons/play";
  import RotateCw from "@lucide/svelte/icons/rotate-cw";
  import Square from "@lucide/svelte/icons/square";
  import Timer from "@lucide/svelte/icons/timer";
  import X from "@lucide/svelte/icons/x";
  import type { Desk } from "../state/desk.svelte";
  import type { Run } from "../state/run.svelte";

  let { desk, run }: { desk: Desk; run: Run } = $props();
  const paused = $derived(run.phase === "paused");
  const steerable = $derived(paused || run.phase === "running");
  let controls: HTMLElement;
</script>

<svelte:window
  onkeydown={(event) => event.key === "F6" && controls.querySelector<HTMLElement>("button:enabled")?.focus()}
/>

<div bind:this={controls}>
  {#if !desk.draft && !desk.shown?.live}
    <button class="button" onclick={() => desk.close()}><X size={16} />Close</button>
    <button class="button" onclick={() => run.id && desk.repeat(run.id)}>
      <RotateCw size={16} />Run again…
    </button>
  {:else if run.phase === "done"}
    <!-- The run can end just before a click on Stop, so what takes Stop's place must be harmless. -->
    <button class="button" onclick={() => desk.close()}><X size={16} />Close</button>
    <button class="button" disabled={desk.repeating} onclick={() => desk.again()}>
      <RotateCw size={16} />Run again
    </button>
    <button class="button" onclick={(event) => event.detail < 2 && desk.edit()}>
      <Pencil size={14} />Change and run
    </button>
  {:else}
    <button
      class="button"
      disabled={!steerable}
      title="Adds to both the time limit and the CPU time limit{run.order.work.kind === 'vetting'
        ? ' of this step'
        : ''}"
      onclick={() => run.steer({ kind: "extend", ms: 5 * 60_000 })}
    >
      <Timer size={16} />Add 5 min
    </button>
    <button
      class="button"
      disabled={!steerable}
      onclick={() => run.steer({ kind: paused ? "resume" : "pause" })}
    >
      {#if paused}<Play size={16} />Resume{:else}<Pause size={16} />Pause{/if}
    </button>
    <button class="button" data-tone="alert" onclick={() => run.steer({ kind: "stop" })}>
      <Square size={12} fill="currentColor" />Stop
    </button>
  {/if}
</div>

<style>
  div {
    display: flex;
    gap: 8px;
  }
</style>
