<!-- The results of the project's scan. -->
<script lang="ts">
  import CapabilitySummary from "../../code/CapabilitySummary.svelte";
  import EntryPoints from "../../findings/EntryPoints.svelte";
  import FindingList from "../../findings/FindingList.svelte";
  import SourceLink from "../../findings/SourceLink.svelte";
  import ShowMoreList from "../../components/ShowMoreList.svelte";
  import Alert from "../../components/Alert.svelte";
  import Spinner from "../../components/Spinner.svelte";
  import { splitNotes } from "../../record/findings";
  import { sourceLineOf } from "../../source/notice-line";
  import type { RunDraft } from "../../state/draft.svelte";
  import { count } from "../../text";

  let { draft }: { draft: RunDraft } = $props();
  const { scan, problem, files, pending } = $derived(draft.preflight);
  const { subject } = $derived(draft);
  const notices = $derived(
    scan?.notices.filter(({ message }) => !draft.project.notices.some((shown) => shown.message === message)),
  );
</script>

<section class="stack" aria-label="What would run" aria-busy={pending}>
  <div class="head">
    <h2>What would run</h2>
    <p class="status muted small" role="status">
      {#if draft.isRereading}
        Reading the changed code…
      {:else if scan}
        Found by reading {count(scan.files, "file")}, and running none.
      {:else if pending}
        <Spinner size={14} />Reading the files{files > 0 ? `: ${count(files, "file")} so far` : "…"}
      {/if}
    </p>
  </div>
  {#if scan}
    {const { warnings, notes } = $derived(splitNotes(scan.findings))}
    <FindingList findings={warnings} {subject} />
    <ShowMoreList items={notices ?? []} first={3}>
      {#snippet row(problem)}
        {const at = $derived(sourceLineOf(problem))}
        <Alert {problem}>
          {#if at}<SourceLink {subject} {at} />{/if}
        </Alert>{/snippet}
    </ShowMoreList>
    <EntryPoints entries={scan.entry_points} {subject} />
    <FindingList findings={notes} {subject} />
    {#if scan.entry_points.length + scan.findings.length + scan.notices.length === 0}
      <p class="muted">
        Nothing was found that runs by itself on opening, installing or building. That doesn't tell you what
        the code does when you run it.
      </p>
    {/if}
    <CapabilitySummary code={scan.code} />
  {:else if problem}
    <Alert {problem} tone="alert" />
    <p><button class="button" onclick={() => draft.rescan()}>Read it again</button></p>
  {/if}
</section>

<style>
  section {
    gap: var(--gap);
  }
  h2 {
    font-size: var(--large);
  }
  .status {
    display: flex;
    align-items: center;
    gap: 6px;
    font-variant-numeric: tabular-nums;
  }
  .head {
    display: flex;
    flex-wrap: wrap;
    align-items: baseline;
    gap: 0 10px;
  }
</style>
