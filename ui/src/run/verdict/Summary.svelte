<!-- A run that has ended: the verdict, why, what it leaves open, and what to do. -->
<script lang="ts">
  import EntryPoints from "../../findings/EntryPoints.svelte";
  import FindingList from "../../findings/FindingList.svelte";
  import type { Report } from "../../model";
  import Few from "../../parts/Few.svelte";
  import Note from "../../parts/Note.svelte";
  import { scrollable } from "../../parts/scrollable";
  import { apart } from "../../record/findings";
  import type { Desk } from "../../state/desk.svelte";
  import type { Run } from "../../state/run.svelte";
  import { count } from "../../text";
  import Account from "./Account.svelte";
  import Dropped from "./Dropped.svelte";
  import Retries from "./Retries.svelte";
  import Sentences from "./Sentences.svelte";
  import Verdict from "./Verdict.svelte";

  let { desk, run, report }: { desk: Desk; run: Run; report: Report } = $props();
  const { subject } = $derived(run.order);
  const { alarms, notes } = $derived(apart(report.findings));
  const unexercised = $derived(report.entry_points.filter(({ exercised }) => !exercised));
  const lost = $derived({
    message: `${count(report.dropped_events, "event")} could not be recorded.`,
    remedy: "The program did more than is shown here, so draw no conclusion from what is absent.",
  });
</script>

<section {@attach scrollable} class="card" aria-label="Summary">
  <Verdict {report} />
  <div class="body stack">
    {#if report.dropped_events > 0}<Note tone="alert" problem={lost} />{/if}
    {#if alarms.length > 0}
      <div class="stack" role="group" aria-label="Findings">
        <FindingList findings={alarms} {subject} {run} />
      </div>
    {/if}
    <Sentences title="What is in doubt" sentences={report.doubts} />
    <Retries {desk} offers={report.offers} />
    <Sentences title="What to do next" sentences={report.advice} />
    {#if run.record.notices.length > 0}
      <div class="stack">
        <Few items={run.record.notices} first={5}>{#snippet row(problem)}<Note {problem} />{/snippet}</Few>
      </div>
    {/if}
    {#if unexercised.length > 0}
      <div class="stack" role="group" aria-label="Not exercised">
        <h3>What was not exercised</h3>
        <p class="muted">This run did not set these off, so it can't say what they do.</p>
        <EntryPoints entries={unexercised} {subject} />
      </div>
    {/if}
    {#if notes.length > 0}
      <div class="stack" role="group" aria-label="Notes">
        <h3>Worth knowing</h3>
        <FindingList findings={notes} {subject} {run} />
      </div>
    {/if}
    <Dropped files={report.dropped_files} />
    <hr />
    <Account {run} {report} />
  </div>
</section>

<style>
  section {
    overflow: auto;
  }
  .body {
    gap: 18px;
    padding: 16px 18px 18px;
  }
  hr {
    margin: 0 -18px;
    border: 0;
    border-top: 1px solid var(--line);
  }
  hr:first-child {
    display: none;
  }
</style>
