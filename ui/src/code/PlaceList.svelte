<!-- Sensitive places, each with whether it was seen to run, and its line. -->
<script lang="ts">
  import ShowMoreList from "../components/ShowMoreList.svelte";
  import SourceText from "../components/SourceText.svelte";
  import SourceLink from "../findings/SourceLink.svelte";
  import type { RunSubject } from "../model";
  import { type Place, phraseOf } from "../record/code";
  import SeenMark from "./SeenMark.svelte";

  let { subject, places }: { subject: RunSubject; places: Place[] } = $props();
</script>

<ShowMoreList items={places} first={8}>
  {#snippet row(place)}
    <div class="sheet stack small">
      <p>
        <SeenMark word={place.ran ? "ran" : "not seen to run"} isSeen={place.ran} />
        <span>{phraseOf(place.capability)}{place.in_flow ? ", as part of a flow" : ""}:</span>
        <code class="wrap"><SourceText text={place.what} /></code>
      </p>
      <SourceLink {subject} at={place} />
    </div>
  {/snippet}
</ShowMoreList>

<style>
  div {
    gap: 4px;
  }
  p {
    display: flex;
    flex-wrap: wrap;
    align-items: center;
    gap: 2px 8px;
  }
</style>
