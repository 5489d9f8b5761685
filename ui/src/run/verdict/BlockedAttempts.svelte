<script lang="ts">
  import type { Counts } from "../../model";
  import type { Run } from "../../state/run.svelte";
  import type { RevealPanel } from "../../state/list-view.svelte";
  import { count } from "../../text";
  import AttemptList from "./AttemptList.svelte";

  let { run, counts, onreveal }: { run: Run; counts: Counts; onreveal: RevealPanel } = $props();
  const streams = $derived([
    ["files", counts.blocked_files, "file attempt"],
    ["network", counts.blocked_network, "network attempt"],
    ["syscalls", counts.refused_syscalls, "system call"],
  ] as const);
  const groups = $derived(
    streams
      .map(([stream, reported, noun]) => {
        const { attempts = [], total = 0 } = run.totals?.blocked[stream] ?? {};
        return { stream, noun, attempts, total: Math.max(reported, total) };
      })
      .filter(({ total }) => total > 0),
  );
</script>

<div class="stack">
  <h3>What was blocked</h3>
  {#each groups as { stream, noun, attempts, total } (stream)}
    <AttemptList
      heading={count(total, noun)}
      {attempts}
      {run}
      onshowall={() => onreveal(stream, { only: "blocked" })}
      onpick={(selected) => onreveal(stream, { selected })}
    />
  {:else}
    <p>Nothing but routine attempts.</p>
  {/each}
</div>
