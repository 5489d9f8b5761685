<!-- Errors and notices during a run. Once it has ended, its notices are in the summary. -->
<script lang="ts">
  import type { Problem } from "../model";
  import Alert from "../components/Alert.svelte";
  import { scrollable } from "../components/scrollable";
  import type { AppState } from "../state/app.svelte";
  import type { Run } from "../state/run.svelte";
  import { inert } from "../text";

  let { app, run }: { app: AppState; run: Run } = $props();
  let dismissed = $state.raw<Problem[]>([]);
  const wasOnReady = (notice: Problem) =>
    app.draft?.networkCheck.warnsOf(notice) ||
    app.draft?.preflight.scan?.notices.some(({ message }) => message === notice.message);
  const notices = $derived(
    run.report
      ? []
      : run.record.notices.filter((notice) => !dismissed.includes(notice) && !wasOnReady(notice)),
  );
</script>

{#if run.exportedTo}
  <p class="muted small" role="status">
    <span class="clip">Exported to {inert(run.exportedTo)}</span>
    <button class="link" onclick={() => (run.exportedTo = null)}>Dismiss</button>
  </p>
{/if}
{#if run.lost || run.controlError || run.timeline.problem || app.problem || notices.length > 0}
  <div {@attach scrollable} class="stack">
    {#if run.lost}<Alert problem={run.lost} tone="alert" />{/if}
    {#if run.controlError}<Alert
        problem={run.controlError}
        tone="alert"
        ondismiss={() => (run.controlError = null)}
      />{/if}
    {#if run.timeline.problem && run.timeline.problem.message !== run.controlError?.message}<Alert
        problem={run.timeline.problem}
        tone="alert"
      />{/if}
    {#if app.problem}<Alert problem={app.problem} ondismiss={() => (app.problem = null)} />{/if}
    {#each notices as problem (problem)}
      <Alert {problem} ondismiss={() => (dismissed = [...dismissed, problem])} />
    {/each}
  </div>
{/if}

<style>
  p {
    display: flex;
    gap: 10px;
    padding-inline: 4px;
  }
  div {
    flex: none;
    max-height: 22vh;
    overflow: auto;
  }
</style>
