<!-- The first few blocked attempts of each stream. Each leads to its evidence. -->
<script lang="ts">
  import ChevronRight from "@lucide/svelte/icons/chevron-right";
  import type { Counts } from "../model";
  import Mark from "../parts/Mark.svelte";
  import Path from "../parts/Path.svelte";
  import { shorten, subject, verb } from "../record/describe";
  import type { Stream } from "../record/record";
  import type { Run } from "../state/run.svelte";
  import { count, inert } from "../text";

  let {
    run,
    counts,
    onreveal,
  }: { run: Run; counts: Counts; onreveal: (stream: Stream, seq: number | null) => void } = $props();
  const SHOWN = 3;
  const groups = $derived(
    (
      [
        ["files", counts.blocked_files, "file attempt"],
        ["network", counts.blocked_network, "network attempt"],
        ["syscalls", counts.refused_syscalls, "system call"],
      ] as const
    )
      .map(([stream, reported, noun]) => ({
        stream,
        noun,
        total: Math.max(reported, run.record[stream].seen.notable),
      }))
      .filter(({ total }) => total > 0),
  );
  const first = (stream: Stream) =>
    run.record[stream].select({ text: "", routine: false, notableOnly: true }).slice(0, SHOWN);
</script>

<div class="stack">
  <h3>What was blocked</h3>
  {#each groups as { stream, noun, total } (stream)}
    <div class="group">
      <button class="all" onclick={() => onreveal(stream, null)}>
        {count(total, noun)}<span class="muted">Show all</span><ChevronRight size={14} />
      </button>
      {#each first(stream) as { event, who } (event.seq)}
        <button onclick={() => onreveal(stream, event.seq)}>
          <Mark name={event.result} />
          <span class="muted">{verb(event)}</span>
          <Path path={shorten(subject(event), run.info?.home ?? "")} />
          <span class="who muted clip">{inert(who)}</span>
        </button>
      {/each}
    </div>
  {:else}
    <p>
      Nothing beyond the routine. <span class="muted">
        A file that isn't in the sandbox counts as missing, not blocked: see Activity.
      </span>
    </p>
  {/each}
</div>

<style>
  .group {
    overflow: hidden;
    border: 1px solid var(--line);
    border-radius: 8px;
  }
  button {
    display: flex;
    align-items: center;
    gap: 8px;
    width: 100%;
    height: 26px;
    padding: 0 10px;
    font-size: var(--small);
    outline-offset: -2px;
  }
  .all {
    gap: 2px;
    background: var(--sunken);
    font-weight: 600;
  }
  .all span {
    margin-left: auto;
    font-weight: 400;
  }
  button:hover {
    background: var(--hover);
  }
  .who {
    max-width: 90px;
  }
</style>
