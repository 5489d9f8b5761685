<!-- The first few attempts of a group. Each leads to its detail. -->
<script lang="ts">
  import Mark from "../../parts/Mark.svelte";
  import Path from "../../parts/Path.svelte";
  import Sampler from "../../parts/Sampler.svelte";
  import type { Attempt } from "../../record/attempts";
  import { shorten, subject, verb } from "../../record/describe";
  import { inert } from "../../text";

  type Props = {
    heading: string;
    attempts: Attempt[];
    home: string;
    onall: () => void;
    onone: (seq: number) => void;
  };
  let { heading, attempts, home, onall, onone }: Props = $props();
</script>

<Sampler {heading} items={attempts} {onall} onone={({ event }) => onone(event.seq)}>
  {#snippet row({ event, who })}
    <Mark name={event.result} />
    <span class="verb muted clip">{inert(verb(event))}</span>
    <Path path={shorten(subject(event), home)} />
    <span class="who muted clip">{inert(who)}</span>
  {/snippet}
</Sampler>

<style>
  .verb {
    flex: none;
    min-width: 48px;
    max-width: 72px;
  }
  .who {
    max-width: 90px;
  }
</style>
