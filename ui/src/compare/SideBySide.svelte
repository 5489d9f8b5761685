<!-- Two runs, with what only the first did on the left and what only the second did on the right. -->
<script lang="ts">
  import FindingList from "../findings/FindingList.svelte";
  import RunFacts from "../history/RunFacts.svelte";
  import type { Comparison } from "../model";
  import ShowMoreList from "../components/ShowMoreList.svelte";
  import MessageText from "../components/MessageText.svelte";
  import CopyableText from "../components/CopyableText.svelte";
  import DifferenceCard from "./DifferenceCard.svelte";
  import UpgradeReview from "./UpgradeReview.svelte";

  let { comparison, onopen }: { comparison: Comparison; onopen: (id: string) => void } = $props();
  const { first, second, headline, upgrade, new_findings, gone_findings } = $derived(comparison);
  let unfolded = $state(false);
  const KINDS = [
    ["hosts", "Hosts"],
    ["programs", "Programs"],
    ["files_read", "Files read or tried"],
    ["files_changed", "Files changed"],
    ["refused_calls", "Refused calls"],
  ] as const;
</script>

<h2 class="wrap"><MessageText text={headline} /></h2>
<div class="runs">
  {#each [first, second] as run, index (index)}
    <section class="card" aria-label={index ? "Second" : "First"}>
      <RunFacts {run} label={index ? "Second" : "First"} />
      <button class="link" onclick={() => onopen(run.id)}>Open this run</button>
    </section>
  {/each}
</div>
{#if upgrade}<UpgradeReview {upgrade} pair={[first.id, second.id]} />{/if}
<DifferenceCard title="Findings" gone={gone_findings} added={new_findings}>
  {#snippet list(findings, isNew)}
    <FindingList {findings} subject={{ run: (isNew ? second : first).id }} />
  {/snippet}
</DifferenceCard>
{#each KINDS as [kind, title] (kind)}
  {const { gone, new: added, same, folded_new = [], folded_gone = [] } = $derived(comparison[kind])}
  {const folded = $derived(folded_new.length + folded_gone.length)}
  <DifferenceCard
    {title}
    gone={unfolded ? [...gone, ...folded_gone] : gone}
    added={unfolded ? [...added, ...folded_new] : added}
    {same}
    folded={unfolded ? 0 : folded}
    onunfold={() => (unfolded = true)}
  >
    {#snippet list(items)}
      <ShowMoreList {items} first={8}>
        {#snippet row(item)}<p class="mono"><CopyableText text={item} name={item} /></p>{/snippet}
      </ShowMoreList>
    {/snippet}
  </DifferenceCard>
{/each}

<style>
  h2 {
    margin: 2px 2px 8px;
    font-size: var(--large);
    font-weight: var(--bold);
    letter-spacing: -0.01em;
  }
  .runs {
    display: grid;
    grid-template-columns: repeat(2, minmax(0, 1fr));
    gap: var(--gap);
  }
  section {
    position: relative;
    overflow: hidden;
  }
  button {
    position: absolute;
    right: 18px;
    bottom: 14px;
  }
</style>
