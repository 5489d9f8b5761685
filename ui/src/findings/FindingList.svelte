<script lang="ts">
  import type { Finding } from "../model";
  import Few from "../parts/Few.svelte";
  import type { Subject } from "../shell";
  import type { Run } from "../state/run.svelte";
  import FindingCard from "./FindingCard.svelte";

  let { findings, subject, run }: { findings: Finding[]; subject: Subject; run?: Run } = $props();
</script>

<Few items={findings} first={20}>
  {#snippet row(finding)}
    {#key finding.id}<FindingCard {finding} {subject} {run} />{/key}
  {/snippet}
</Few>
