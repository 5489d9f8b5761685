<!-- What is open, and below it the latest runs that are not. -->
<script lang="ts">
  import CircleDot from "@lucide/svelte/icons/circle-dot";
  import { LOOKS } from "../findings/looks";
  import type { Desk } from "../state/desk.svelte";
  import { ago } from "../stored/words";
  import { baseName } from "../text";
  import Entry from "./Entry.svelte";
  import { standing, type Standing } from "./standing";

  let { desk, folded }: { desk: Desk; folded: boolean } = $props();
  const MOST_RECENT = 12;
  const ELSEWHERE: Standing = { word: "Elsewhere", Icon: CircleDot, tone: "accent" };
  const recent = $derived(
    (desk.recent.history?.runs ?? [])
      .filter(({ id }) => !desk.jobs.some((job) => job.runId === id))
      .slice(0, MOST_RECENT),
  );
</script>

{#if desk.jobs.length > 0}
  <section aria-label="Open now">
    {#if !folded}<h2 class="muted small">Open now</h2>{/if}
    <ul>
      {#each desk.jobs as job (job)}
        <Entry
          name={job.name}
          standing={standing(job)}
          when={job.run?.starter}
          current={job === desk.shown}
          {folded}
          onpick={() => desk.show(job)}
          onclose={job.live ? undefined : () => desk.close(job)}
        />
      {/each}
    </ul>
  </section>
{/if}
{#if !folded && recent.length > 0}
  <section aria-label="Recent runs">
    <h2 class="muted small">Recent runs</h2>
    <ul>
      {#each recent as run (run.id)}
        <Entry
          name={baseName(run.path)}
          standing={run.verdict ? LOOKS[run.verdict] : ELSEWHERE}
          when={ago(run.started_at_ms, desk.recent.now)}
          current={run.id === desk.visited}
          {folded}
          onpick={() => (run.outcome ? desk.reopen(run.id) : desk.browse(run.id))}
        />
      {/each}
    </ul>
  </section>
{:else if !folded && desk.jobs.length === 0 && desk.recent.history}
  <p class="muted small">What you open and run is listed here. Several runs can go on at once.</p>
{/if}

<style>
  h2,
  p {
    padding: 10px 8px 4px;
  }
  h2 {
    font-weight: var(--medium);
  }
  ul {
    display: grid;
    grid-template-columns: minmax(0, 1fr);
    gap: 2px;
  }
</style>
