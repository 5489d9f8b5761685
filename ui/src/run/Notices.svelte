<!-- What needs saying during a run. Once it has ended, its notices are in the summary. -->
<script lang="ts">
  import type { Problem } from "../model";
  import Note from "../parts/Note.svelte";
  import { scrollable } from "../parts/scrollable";
  import type { Desk } from "../state/desk.svelte";
  import type { Run } from "../state/run.svelte";

  let { desk, run }: { desk: Desk; run: Run } = $props();
  let dismissed = $state.raw<Problem[]>([]);
  const wasOnReady = (notice: Problem) =>
    desk.draft?.foresight.warnsOf(notice) ||
    desk.draft?.preflight.scan?.notices.some(({ message }) => message === notice.message);
  const notices = $derived(
    run.report
      ? []
      : run.record.notices.filter((notice) => !dismissed.includes(notice) && !wasOnReady(notice)),
  );
</script>

{#if run.lost || run.trouble || run.lens.problem || desk.problem || notices.length > 0}
  <div {@attach scrollable} class="stack">
    {#if run.lost}<Note problem={run.lost} tone="alert" />{/if}
    {#if run.trouble}<Note problem={run.trouble} tone="alert" ondismiss={() => (run.trouble = null)} />{/if}
    {#if run.lens.problem && run.lens.problem.message !== run.trouble?.message}<Note
        problem={run.lens.problem}
        tone="alert"
      />{/if}
    {#if desk.problem}<Note problem={desk.problem} ondismiss={() => (desk.problem = null)} />{/if}
    {#each notices as problem (problem)}
      <Note {problem} ondismiss={() => (dismissed = [...dismissed, problem])} />
    {/each}
  </div>
{/if}

<style>
  div {
    flex: none;
    max-height: 22vh;
    overflow: auto;
  }
</style>
