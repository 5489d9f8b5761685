<!-- The pictures and tables that a finished run wrote. It takes no room if there are none. -->
<script lang="ts">
  import Alert from "../components/Alert.svelte";
  import ShowMoreList from "../components/ShowMoreList.svelte";
  import type { Problem } from "../model";
  import { listArtifacts } from "../shell";
  import { number } from "../text";
  import ArtifactCard from "./ArtifactCard.svelte";

  let { run }: { run: string } = $props();
</script>

{#await listArtifacts(run) then { first, total }}
  {#if total > 0}
    <div class="stack" role="group" aria-label="What it made">
      <h3>What it made</h3>
      <div class="cards">
        <ShowMoreList items={first} first={4}>
          {#snippet row(artifact)}<ArtifactCard {run} {artifact} />{/snippet}
        </ShowMoreList>
      </div>
      {#if total > first.length}
        <p class="muted small">
          This list has {number(first.length)} of its {number(total)} pictures and tables. Changes has them all.
        </p>
      {/if}
    </div>
  {/if}
{:catch problem}
  <Alert problem={problem as Problem} />
{/await}

<style>
  .cards {
    --most-height: max(240px, 42vh);
    display: grid;
    grid-template-columns: repeat(auto-fit, minmax(min(100%, 380px), 1fr));
    align-items: start;
    gap: 10px;
  }
  .cards > :global(p) {
    grid-column: 1 / -1;
  }
</style>
