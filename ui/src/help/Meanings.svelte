<script lang="ts">
  import type { AttemptResult, Verdict } from "../model";
  import StatusBadge from "../components/StatusBadge.svelte";
  import { VERDICT_STYLES } from "../findings/verdict-styles";

  const VERDICTS: [Verdict, string][] = [
    ["dangerous", "It did something that has no honest explanation, such as sending out a decoy key."],
    ["suspicious", "Something that it did, or that is in its code, needs a closer look."],
    ["inconclusive", "Nothing was found, but the run may not have shown what the code does."],
    ["quiet", "Nothing was found in what ran. That does not mean that the code is safe."],
  ];
  const RESULTS: [AttemptResult | "real", string][] = [
    ["allowed", "The sandbox let it through."],
    ["blocked", "The sandbox, or a file's permissions, refused it."],
    ["missing", "There is no such file in the sandbox, or nothing listens there."],
    ["decoy", "It read a made-up secret that Belljar put there as bait."],
    ["faked", "Belljar answered in the host's place. Nothing left this machine."],
    ["real", "It reached a real host, which the profile or you allowed."],
  ];
</script>

<h3>The verdict on a run</h3>
<dl>
  {#each VERDICTS as [verdict, meaning] (verdict)}
    {const { word, Icon, tone } = $derived(VERDICT_STYLES[verdict])}
    <dt><span class="chip" data-tone={tone}><Icon size={12} />{word}</span></dt>
    <dd>{meaning}</dd>
  {/each}
</dl>
<h3>The result of each thing that it tried</h3>
<dl>
  {#each RESULTS as [name, meaning] (name)}
    <dt><StatusBadge {name} /></dt>
    <dd>{meaning}</dd>
  {/each}
</dl>

<style>
  dl {
    display: grid;
    grid-template-columns: 112px minmax(0, 1fr);
    gap: 6px 10px;
  }
  dt {
    display: flex;
    align-items: start;
  }
</style>
