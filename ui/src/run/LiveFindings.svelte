<!-- Findings as they happen. They take no focus and stop nothing. -->
<script lang="ts">
  import FindingList from "../findings/FindingList.svelte";
  import { scrollable } from "../parts/scrollable";
  import type { Run } from "../state/run.svelte";

  let { run }: { run: Run } = $props();
</script>

<section {@attach scrollable} class="stack" aria-label="Findings" aria-live="polite">
  <FindingList findings={run.record.findings.list} subject={run.order.subject} {run} first={20} />
</section>

<style>
  section {
    grid-auto-rows: max-content;
    gap: 6px;
    overflow: auto;
    border-radius: var(--radius-control);
  }
</style>
