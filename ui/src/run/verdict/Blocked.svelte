<script lang="ts">
  import type { Counts } from "../../model";
  import type { Run } from "../../state/run.svelte";
  import type { Reveal } from "../../state/view.svelte";
  import { count } from "../../text";
  import Evidence from "./Evidence.svelte";

  let { run, counts, onreveal }: { run: Run; counts: Counts; onreveal: Reveal } = $props();
  const streams = $derived([
    ["files", counts.blocked_files, "file attempt"],
    ["network", counts.blocked_network, "network attempt"],
    ["syscalls", counts.refused_syscalls, "system call"],
  ] as const);
  const groups = $derived(
    streams
      .map(([stream, reported, noun]) => ({
        stream,
        noun,
        total: Math.max(reported, run.record[stream].seen.notable),
      }))
      .filter(({ total }) => total > 0),
  );
</script>

<div class="stack">
  <h3>What was blocked</h3>
  {#each groups as { stream, noun, total } (stream)}
    <Evidence
      heading={count(total, noun)}
      attempts={run.record[stream].select({ text: "", routine: false, notableOnly: true })}
      home={run.info?.home ?? ""}
      onall={() => onreveal(stream, { notableOnly: true })}
      onone={(selected) => onreveal(stream, { selected })}
    />
  {:else}
    <p>Nothing beyond the routine.</p>
  {/each}
</div>
