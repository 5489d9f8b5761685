<!-- The first few attempts of a group. Each leads to its detail. -->
<script lang="ts">
  import StatusBadge from "../../components/StatusBadge.svelte";
  import Path from "../../components/Path.svelte";
  import ShortList from "../../components/ShortList.svelte";
  import type { AttemptLine } from "../../record/attempts";
  import { shorten, attemptTarget, verb } from "../../record/attempt-text";
  import { lineMenu } from "../../menus/run-menus";
  import type { Run } from "../../state/run.svelte";
  import { inert } from "../../text";

  type Props = {
    run: Run;
    heading: string;
    attempts: AttemptLine[];
    onshowall: () => void;
    onpick: (seq: number) => void;
  };
  let { run, heading, attempts, onshowall, onpick }: Props = $props();
  const home = $derived(run.info?.home ?? "");
</script>

<ShortList
  {heading}
  items={attempts}
  {onshowall}
  rowMenu={(attempt) => lineMenu(run, { ...attempt, line: "event" })}
  onpick={({ event }) => onpick(event.seq)}
>
  {#snippet row({ event, who })}
    <StatusBadge name={event.result} />
    <span class="verb muted clip">{inert(verb(event))}</span>
    <Path path={shorten(attemptTarget(event), home)} />
    <span class="who muted clip">{inert(who)}</span>
  {/snippet}
</ShortList>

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
