<!-- Findings as they happen, a line or two each until the panel is enlarged. They take no focus and don't pause the run. -->
<script lang="ts">
  import EnlargeButton from "../components/EnlargeButton.svelte";
  import MessageText from "../components/MessageText.svelte";
  import { scrollable } from "../components/scrollable";
  import FindingList from "../findings/FindingList.svelte";
  import { VERDICT_STYLES } from "../findings/verdict-styles";
  import { plainSummary } from "../record/findings";
  import { enlarged, getPaneId } from "../state/enlarged.svelte";
  import type { Run } from "../state/run.svelte";
  import { count } from "../text";

  let { run }: { run: Run } = $props();
  const pane = getPaneId();
  const findings = $derived(run.record.findings.list);
  const worst = $derived(findings[0]);
</script>

<section class="card" aria-label="Findings" aria-live="polite">
  {#if enlarged.pane === pane}
    <div class="all stack" {@attach scrollable}>
      <FindingList {findings} subject={run.request.subject} {run} first={20} />
    </div>
  {:else if worst}
    {const { word, Icon, tone } = $derived(VERDICT_STYLES[worst.severity])}
    <button
      class="worst small"
      data-tone={tone}
      data-severity={worst.severity}
      onclick={() => (enlarged.pane = pane)}
    >
      <span class="top">
        <Icon size={14} strokeWidth={2.3} /><strong>{word}</strong>
        <span class="link">
          {findings.length > 1 ? `Show all ${count(findings.length, "finding")}` : "Show the evidence"}
        </span>
      </span>
      <span class="summary wrap"><MessageText text={plainSummary(worst)} /></span>
    </button>
  {/if}
  <EnlargeButton name="Findings" />
</section>

<style>
  section {
    display: flex;
    padding-right: 4px;
    overflow: hidden;
  }
  section > :global(.icon-button) {
    margin-top: 3px;
  }
  .all,
  .worst {
    flex: 1;
    min-width: 0;
  }
  .all {
    grid-auto-rows: max-content;
    padding: var(--gap);
    overflow: auto;
  }
  .worst {
    padding: 7px 4px 8px 14px;
    box-shadow: inset 3px 0 var(--tone);
    outline-offset: -2px;
  }
  .top {
    display: flex;
    align-items: center;
    gap: 6px;
    color: var(--tone);
  }
  .link {
    margin-left: auto;
  }
  .summary {
    display: -webkit-box;
    overflow: hidden;
    font-weight: var(--medium);
    -webkit-box-orient: vertical;
    -webkit-line-clamp: 3;
    line-clamp: 3;
  }
</style>
