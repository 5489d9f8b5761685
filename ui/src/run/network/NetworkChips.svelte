<!-- Counts that are also filters. -->
<script lang="ts">
  import { MARKS, trafficMark } from "../../parts/marks";
  import type { Results } from "../../record/hosts";
  import type { View } from "../../state/view.svelte";
  import { number } from "../../text";
  import RankChips from "../RankChips.svelte";

  type Props = { view: View; results: Results; seen: { notable: number; routine: number } };
  let { view, results, seen }: Props = $props();
  const TITLES = {
    allowed: "Show only the requests and streams that went to a real host",
    faked: "Show only the requests and streams that Belljar answered itself",
  };
</script>

{#each ["allowed", "faked"] as const as result (result)}
  {#if results[result] > 0}
    <button
      class="chip"
      data-tone={MARKS[trafficMark(result)][1]}
      title={TITLES[result]}
      aria-pressed={view.only === result}
      onclick={() => Object.assign(view, { only: view.only === result ? null : result, notableOnly: false })}
    >
      {number(results[result])}
      {trafficMark(result)}
    </button>
  {/if}
{/each}
<RankChips {view} {seen} />
