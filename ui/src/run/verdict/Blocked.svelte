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
      .map(([stream, reported, noun]) => {
        const { attempts = [], total = 0 } = run.account?.blocked[stream] ?? {};
        return { stream, noun, attempts, total: Math.max(reported, total) };
      })
      .filter(({ total }) => total > 0),
  );
</script>

<div class="stack">
  <h3>What was blocked</h3>
  {#each groups as { stream, noun, attempts, total } (stream)}
    <Evidence
      heading={count(total, noun)}
      {attempts}
      home={run.info?.home ?? ""}
      onall={() => onreveal(stream, { only: "blocked" })}
      onone={(selected) => onreveal(stream, { selected })}
    />
  {:else}
    <p>Nothing beyond the routine.</p>
  {/each}
</div>
