<!-- A vetting's steps and passes, and how far it has got. -->
<script lang="ts">
  import CircleDashed from "@lucide/svelte/icons/circle-dashed";
  import CircleDot from "@lucide/svelte/icons/circle-dot";
  import CircleSlash from "@lucide/svelte/icons/circle-slash";
  import CircleStop from "@lucide/svelte/icons/circle-stop";
  import CircleX from "@lucide/svelte/icons/circle-x";
  import Flag from "@lucide/svelte/icons/flag";
  import Timer from "@lucide/svelte/icons/timer";
  import { scrollable } from "../components/scrollable";
  import type { Run } from "../state/run.svelte";
  import { inert } from "../text";
  import PassGroups from "./PassGroups.svelte";

  let { run }: { run: Run } = $props();
  const { task } = $derived(run.request);
  const groups = $derived(run.record.steps.passGroups);
  const STATES = {
    waiting: [CircleDashed, "plain", "waiting"],
    running: [CircleDot, "accent", "running"],
    finished: [Flag, "plain", "finished"],
    watched: [Timer, "plain", "time up, as planned"],
    failed: [CircleX, "warn", "failed"],
    stopped: [CircleStop, "warn", "stopped"],
    skipped: [CircleSlash, "warn", "not run"],
  } as const;
  const follow = (step: HTMLElement) => step.scrollIntoView({ block: "nearest", inline: "nearest" });
</script>

{#if task.kind === "vetting"}
  <div class={["steps", { ended: run.report }]}>
    <ol {@attach scrollable} aria-label="Steps">
      {#each task.steps as { label, line, profile }, index (index)}
        {const state = $derived(run.record.steps.state(index, run.phase === "done"))}
        {const [Icon, tone, words] = $derived(STATES[state])}
        <li
          class="card small"
          data-tone={tone}
          aria-current={state === "running" && "step"}
          title="{inert(label)}: {words}&#10;$ {inert(line)}&#10;{inert(profile)} profile. {inert(
            run.record.steps.ended.get(index)?.summary ?? '',
          )}"
          {@attach state === "running" && follow}
        >
          <span class="muted">{index + 1}</span>
          <strong class="clip">{inert(label)}</strong>
          <span class="state"><Icon size={14} /><span class="words">{words}</span></span>
        </li>
      {/each}
    </ol>
    {#if groups.length > 0}<PassGroups {groups} isOver={run.phase === "done"} />{/if}
  </div>
{/if}

<style>
  div,
  ol,
  li,
  .state {
    display: flex;
    flex: none;
    align-items: center;
    gap: 6px;
  }
  ol {
    flex: 1;
    min-width: 0;
    margin: 0;
    padding: 0;
    overflow: auto hidden;
  }
  li {
    flex: 1;
    height: 26px;
    padding: 0 8px;
    border-radius: var(--radius-control);
  }
  li[aria-current="step"] {
    flex: 1 0 auto;
    max-width: 70%;
    border-color: var(--accent);
    background: var(--accent-soft);
  }
  strong {
    font-weight: var(--bold);
  }
  .state {
    margin-left: auto;
    color: var(--tone);
  }
  /* During the run, the one under way gets the room. */
  .steps:not(.ended) li:not([aria-current="step"]) {
    min-width: 54px;
    overflow: hidden;
  }
  .steps:not(.ended) [data-tone="plain"] .words {
    width: 0;
    overflow: hidden;
  }
  .ended,
  .ended :global(ol) {
    flex: 0 1 auto;
    flex-wrap: wrap;
  }
  .ended li {
    flex: 0 1 auto;
    min-width: 0;
  }
  .words {
    white-space: nowrap;
  }
</style>
