<!-- Shows a changed file as a picture or a table, if it is one. -->
<script lang="ts">
  import { scrollable } from "../components/scrollable";
  import { findArtifact } from "../shell";
  import ArtifactCard from "./ArtifactCard.svelte";

  let { run, path }: { run: string; path: string } = $props();
</script>

<!-- A run that can't be read fails its diff too, which says why. -->
{#await findArtifact(run, path).catch(() => null) then artifact}
  {#if artifact}<div {@attach scrollable}><ArtifactCard {run} {artifact} /></div>{/if}
{/await}

<style>
  div {
    --most-height: 36vh;
    flex: 0 1 auto;
    padding: 0 14px 12px;
    overflow: auto;
  }
</style>
