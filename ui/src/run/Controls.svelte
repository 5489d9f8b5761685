<script lang="ts">
  import Pause from "@lucide/svelte/icons/pause";
  import Play from "@lucide/svelte/icons/play";
  import RotateCw from "@lucide/svelte/icons/rotate-cw";
  import Square from "@lucide/svelte/icons/square";
  import Timer from "@lucide/svelte/icons/timer";
  import type { AppState } from "../state/app.svelte";
  import type { Run } from "../state/run.svelte";
  import MoreActions from "./MoreActions.svelte";

  let { app, run }: { app: AppState; run: Run } = $props();
  const paused = $derived(run.phase === "paused");
  const controllable = $derived(paused || run.phase === "running");
  /** Running code with a finding again is not what Belljar suggests. */
  const tone = $derived(
    run.report?.findings.some(({ severity }) => severity !== "note") ? undefined : "accent",
  );
  let controls: HTMLElement;
</script>

<svelte:window
  onkeydown={(event) => event.key === "F6" && controls.querySelector<HTMLElement>("button:enabled")?.focus()}
/>

<div bind:this={controls}>
  {#if !app.draft && !app.current?.live}
    <button class="button" data-tone={tone} onclick={() => run.id && app.repeat(run.id)}>
      <RotateCw size={16} />Run again…
    </button>
  {:else if run.phase === "done"}
    <button
      class="button"
      data-tone={tone}
      title="Ctrl+Enter"
      disabled={app.repeating}
      onclick={() => app.again()}
    >
      <RotateCw size={16} />Run again
    </button>
    <button class="button quiet" onclick={(event) => event.detail < 2 && app.edit()}>Change and run</button>
  {:else}
    <button
      class="button"
      disabled={!controllable}
      title="Adds to both the time limit and the CPU time limit{run.request.task.kind === 'vetting'
        ? ' of this step'
        : ''}"
      onclick={() => run.control({ extend: { ms: 5 * 60_000 } })}
    >
      <Timer size={16} />Add 5 min
    </button>
    <button class="button" disabled={!controllable} onclick={() => run.control(paused ? "resume" : "pause")}>
      {#if paused}<Play size={16} />Resume{:else}<Pause size={16} />Pause{/if}
    </button>
    <button class="button" data-tone="alert" onclick={() => run.control("stop")}>
      <Square size={12} fill="currentColor" />Stop
    </button>
  {/if}
  <!-- The run can end just before a click on Stop, so what takes Stop's place must be harmless. -->
  {#if run.report}<MoreActions {app} {run} report={run.report} />{/if}
</div>

<style>
  @container screen (max-width: 1000px) {
    div > :global(button:not([aria-haspopup]) svg) {
      display: none;
    }
  }
  div {
    display: flex;
    gap: 6px;
  }
</style>
