<!-- The stored run whose files the next run starts on. -->
<script lang="ts">
  import FindingList from "../../findings/FindingList.svelte";
  import { runName } from "../../history/run-names";
  import type { Report } from "../../model";
  import { splitNotes } from "../../record/findings";
  import VerdictHeader from "../../run/verdict/VerdictHeader.svelte";
  import { history } from "../../shell";
  import { count, inert } from "../../text";

  let { report }: { report: Report } = $props();
  // The page's report has no list of changes, and the run's line in the history has their number.
  const summary = $derived(history(report.id).then(({ runs }) => runs.find(({ id }) => id === report.id)));
</script>

<section class="stack" aria-label="Going on from">
  <div>
    <h2 class="wrap" title="Run {report.id}">Going on from {inert(runName(report))}</h2>
    <p class="muted">
      The new run starts on a copy of the project, home and /tmp as that run left them{#await summary then run}{run
          ? `, with its ${count(run.changes, "change")}`
          : ""}{/await}. That run stays as it is, and its findings are carried over.
    </p>
  </div>
  <div class="card"><VerdictHeader {report} /></div>
  <FindingList findings={splitNotes(report.findings).warnings} subject={{ run: report.id }} />
</section>

<style>
  section {
    gap: var(--gap);
  }
  h2 {
    font-size: var(--large);
  }
  .card {
    overflow: hidden;
  }
</style>
