<!-- A finished run's code: what it can do and did, and what was not seen to run or not read. -->
<script lang="ts">
  import ShowMoreList from "../components/ShowMoreList.svelte";
  import { scrollable } from "../components/scrollable";
  import type { Report, RunSubject } from "../model";
  import { hasCode, riskyPlaces } from "../record/code";
  import { inert } from "../text";
  import CapabilityTable from "./CapabilityTable.svelte";
  import PlaceList from "./PlaceList.svelte";

  let { subject, report }: { subject: RunSubject; report: Report } = $props();
  const { code } = $derived(report);
  const risky = $derived(riskyPlaces(code));
</script>

<section {@attach scrollable} class="card stack" aria-label="Capabilities">
  {#if hasCode(code)}<CapabilityTable {subject} {code} />{/if}
  {#if risky.length > 0}
    <div class="stack" role="group" aria-label="Risky places">
      <h2>Risky places that were not seen to run</h2>
      <p class="muted">This run can't say what they do, so read them yourself.</p>
      <PlaceList {subject} places={risky} />
    </div>
  {/if}
  {#if code.skipped.length > 0}
    <div class="stack" role="group" aria-label="Skipped">
      <h2>Code that was skipped</h2>
      <ShowMoreList items={code.skipped} first={5}>
        {#snippet row({ file, reason })}
          <p class="wrap"><code>{inert(file)}</code> <span class="muted">{inert(reason)}.</span></p>
        {/snippet}
      </ShowMoreList>
    </div>
  {/if}
</section>

<style>
  section {
    flex: 1;
    grid-auto-rows: max-content;
    gap: 24px;
    min-height: 0;
    padding: 16px 18px 18px;
    overflow: auto;
  }
</style>
