<!-- A finished run's summary: the verdict, its findings and doubts, and what to do next. -->
<script lang="ts">
  import ArtifactGallery from "../../artifacts/ArtifactGallery.svelte";
  import EntryPoints from "../../findings/EntryPoints.svelte";
  import FindingList from "../../findings/FindingList.svelte";
  import { getRunNamer } from "../../history/run-names";
  import type { Report } from "../../model";
  import ShowMoreList from "../../components/ShowMoreList.svelte";
  import Alert from "../../components/Alert.svelte";
  import EnlargeButton from "../../components/EnlargeButton.svelte";
  import { scrollable } from "../../components/scrollable";
  import { splitNotes } from "../../record/findings";
  import type { AppState } from "../../state/app.svelte";
  import type { Run } from "../../state/run.svelte";
  import { count } from "../../text";
  import Indicators from "./Indicators.svelte";
  import ObstacleCard from "./ObstacleCard.svelte";
  import Observations from "./Observations.svelte";
  import Overview from "./Overview.svelte";
  import DroppedFiles from "./DroppedFiles.svelte";
  import RetryOffers from "./RetryOffers.svelte";
  import SentenceList from "./SentenceList.svelte";
  import VerdictHeader from "./VerdictHeader.svelte";

  let { app, run, report }: { app: AppState; run: Run; report: Report } = $props();
  const { subject } = $derived(run.request);
  const { warnings, notes } = $derived(splitNotes(report.findings));
  /** Letting such code do more is never the first advice. */
  const isHostile = $derived(warnings.length > 0);
  const nameOf = getRunNamer();
  /** A doubt that an earlier run handed down begins with that run's id. */
  const withName = (gap: string) => gap.replace(/^In the run (\w+):/, (_, id: string) => `In ${nameOf(id)}:`);
  const obstacle = $derived(
    report.obstacle && { ...report.obstacle, summary: withName(report.obstacle.summary) },
  );
  const gaps = $derived(
    (report.overview?.not_looked_at ?? report.doubts)
      .filter((gap) => isHostile || !report.obstacle?.summary.endsWith(gap))
      .map(withName),
  );
  const unexercised = $derived(report.entry_points.filter(({ exercised }) => !exercised));
  const isInstaller = $derived(Object.values(report.installation).some((items) => items.length > 0));
  const lost = $derived({
    message: `${count(report.dropped_events, "event")} could not be recorded.`,
    remedy: "The program did more than is shown here, so don't assume that what is missing did not happen.",
  });
</script>

<section {@attach scrollable} class="card" aria-label="Summary">
  <span><EnlargeButton name="Summary" /></span>
  <VerdictHeader {report} />
  {#if obstacle && !isHostile}
    <div class="obstacle"><ObstacleCard {obstacle} hasRemedy /></div>
  {/if}
  {#if report.overview || isInstaller}<Overview {run} {report} {gaps} />{/if}
  <div class="body stack">
    {#if report.dropped_events > 0}<Alert tone="alert" problem={lost} />{/if}
    {#if warnings.length > 0}
      <div class="stack" role="group" aria-label="Findings">
        <FindingList findings={warnings} {subject} {run} />
      </div>
    {/if}
    {#if obstacle?.error && isHostile}<ObstacleCard {obstacle} />{/if}
    {#if !report.overview}<SentenceList title="What is in doubt" sentences={gaps} />{/if}
    {#if !isHostile}<RetryOffers {app} offers={report.offers} />{/if}
    {#if report.findings.length === 0}<ArtifactGallery run={report.id} />{/if}
    <SentenceList title="What to do next" sentences={report.advice} />
    {#if isHostile}<RetryOffers {app} offers={report.offers} />{/if}
    {#if run.record.notices.length > 0}
      <div class="stack">
        <ShowMoreList items={run.record.notices} first={5}>
          {#snippet row(problem)}<Alert {problem} />{/snippet}
        </ShowMoreList>
      </div>
    {/if}
    {#if unexercised.length > 0}
      <div class="stack" role="group" aria-label="Not exercised">
        <h3>What was not exercised</h3>
        <p class="muted">This run did not trigger these, so it can't say what they do.</p>
        <EntryPoints entries={unexercised} {subject} />
      </div>
    {/if}
    {#if notes.length > 0}
      <div class="stack" role="group" aria-label="Notes">
        <h3>Worth knowing</h3>
        <FindingList findings={notes} {subject} {run} />
      </div>
    {/if}
    <!-- Nothing that the program drew may come above a finding. -->
    {#if report.findings.length > 0}<ArtifactGallery run={report.id} />{/if}
    <DroppedFiles {run} files={report.dropped_files} />
    <Indicators {run} {report} />
    <hr />
    <Observations {run} {report} />
  </div>
</section>

<style>
  section {
    position: relative;
    overflow: auto;
  }
  span {
    position: absolute;
    top: 4px;
    right: 10px;
  }
  .obstacle {
    padding: 14px 18px;
    border-bottom: 1px solid var(--line);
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
</style>
