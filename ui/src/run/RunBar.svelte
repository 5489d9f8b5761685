<script lang="ts">
  import CloseButton from "../components/CloseButton.svelte";
  import RunName from "../history/RunName.svelte";
  import { date } from "../stored/format";
  import type { AppState } from "../state/app.svelte";
  import type { Run } from "../state/run.svelte";
  import { clock, inert } from "../text";
  import Controls from "./Controls.svelte";
  import RunChips from "./RunChips.svelte";

  let { app, run }: { app: AppState; run: Run } = $props();
  const WORDS = {
    reading: "Opening",
    starting: "Starting",
    running: "Running",
    paused: "Paused",
    stopping: "Stopping",
    done: "Ended",
  };
  const TONES = {
    reading: "plain",
    starting: "plain",
    running: "accent",
    paused: "warn",
    stopping: "warn",
    done: "plain",
  };
  const elapsed = $derived(run.report?.usage.wall_ms ?? run.record.elapsedMs);
  const limit = $derived(run.record.state?.time_limit_ms ?? run.activeSandbox?.profile.limits.time_ms);
  const line = $derived.by(() => {
    const { task } = run.request;
    if (task.kind === "command") return `$ ${task.line}`;
    if (run.phase === "done") return run.info?.path ?? "";
    const { current, stimulus } = run.record.steps;
    if (current?.pass) return stimulus ? `Watching what happens ${stimulus}` : current.label;
    return `$ ${task.steps[current?.index ?? 0]?.line ?? ""}`;
  });
</script>

<header>
  <CloseButton disabled={app.current?.live} onclick={() => app.close()} />
  <div class="what">
    <div class="line">
      <h1 class="clip">{inert(run.name)}</h1>
      {#if run.report}<span class="date muted small">{date(run.report.started_at_ms)}</span>{/if}
      <RunChips {run} />
      {#if run.report?.from}
        {const from = $derived(run.report.from)}
        <button class="link small clip" onclick={() => app.browse(from)}>
          Went on from <RunName id={from} />
        </button>
      {/if}
    </div>
    <p class="mono muted clip" title={inert(line)}>{inert(line)}</p>
  </div>
  <span class={["chip state", { ended: run.report }]} role="status" data-tone={TONES[run.phase]}>
    {WORDS[run.phase]}
  </span>
  <p role="timer" hidden={run.phase === "reading"}>
    <strong>{clock(elapsed)}</strong>
    {#if limit && run.phase !== "done"}<span class="muted">of {clock(limit)}</span>{/if}
  </p>
  <Controls {app} {run} />
</header>

<style>
  header {
    display: flex;
    align-items: center;
    gap: 10px;
    padding: 6px var(--gap) 0;
    background: var(--card);
  }
  .what {
    flex: 1;
    min-width: 0;
    overflow: hidden;
  }
  .line {
    display: flex;
    flex-wrap: wrap;
    align-items: center;
    gap: 0 8px;
  }
  .link {
    display: block;
    flex: 1 1 8ch;
  }
  h1 {
    flex: 1 1 10ch;
    max-width: max-content;
  }
  h1,
  strong {
    font-size: var(--large);
    font-weight: var(--bold);
  }
  .state {
    padding: 3px 11px;
    font-size: var(--body);
  }
  .state::before {
    content: "";
    width: 7px;
    height: 7px;
    border-radius: 50%;
    background: currentColor;
  }
  [role="timer"] {
    margin-right: 6px;
    font-variant-numeric: tabular-nums;
    white-space: nowrap;
  }
  .date {
    white-space: nowrap;
  }
  @container screen (max-width: 1000px) {
    .ended {
      position: absolute;
      clip-path: inset(50%);
    }
  }
</style>
