<!-- The cards that ask about hosts and offer previews during a run. None of them is modal. -->
<script lang="ts">
  import type { Run } from "../../state/run.svelte";
  import PreviewCard from "./PreviewCard.svelte";
  import QuestionCard from "./QuestionCard.svelte";

  let { run }: { run: Run } = $props();
  const questions = $derived(run.record.questions.open);
  const ports = $derived(run.previewPorts.visiblePorts(run.record.ports));
</script>

{#if run.phase !== "done" && questions.length + ports.length > 0}
  <div class="prompts">
    {#if questions.length > 1}<p class="small muted">
        {questions.length} hosts are waiting for your answer.
      </p>{/if}
    <div class="cards stack">
      {#each questions as question (question.question)}
        <QuestionCard
          {question}
          onanswer={(choice) => run.control({ answer: { question: question.question, choice } })}
        />
      {/each}
      {#each ports as port (port)}<PreviewCard {run} {port} />{/each}
    </div>
  </div>
{/if}

<style>
  .prompts {
    flex: none;
  }
  p {
    padding: 0 2px 6px;
  }
  .cards {
    grid-auto-rows: max-content;
    max-height: 34vh;
    overflow: auto;
  }
  .cards :global(.prompt) {
    display: grid;
    grid-template-columns: auto minmax(0, 1fr);
    gap: 8px;
    padding: 9px 12px 10px;
  }
  .cards :global(.icon) {
    padding-top: 2px;
    color: var(--tone);
    line-height: 0;
  }
  .cards :global(.actions) {
    display: flex;
    flex-wrap: wrap;
    gap: 6px;
  }
  .cards :global(.button) {
    gap: 6px;
    height: 28px;
    padding: 0 10px;
    font-size: var(--small);
  }
</style>
