<!-- Shows a changed file as a picture or a table, if it is one, in turn with the diff that it wraps. -->
<script lang="ts">
  import type { Snippet } from "svelte";
  import { scrollable } from "../components/scrollable";
  import Tabs from "../components/Tabs.svelte";
  import type { FileDiff } from "../model";
  import { findArtifact } from "../shell";
  import ArtifactCard from "./ArtifactCard.svelte";

  let { run, file, children }: { run: string; file: FileDiff; children: Snippet } = $props();
  const NAMES = { picture: "Picture", table: "Table" };
  const hasDiff = $derived(file.contents.kind !== "binary");
  /** Only the diff shows what changed in a file that was there before. */
  let showsDiff = $derived(file.change === "modified" && file.contents.kind === "text");
</script>

{#await findArtifact(run, file.path).catch(() => null) then artifact}
  {#if artifact && hasDiff}
    <div class="tabs">
      <Tabs
        names={[NAMES[artifact.kind], "Diff"]}
        bind:chosen={
          () => (showsDiff ? "Diff" : NAMES[artifact.kind]), (name) => (showsDiff = name === "Diff")
        }
      />
    </div>
  {/if}
  {#if artifact && !showsDiff}
    <div class="artifact" {@attach scrollable}><ArtifactCard {run} {artifact} /></div>
  {:else}
    {@render children()}
  {/if}
{/await}

<style>
  div {
    padding: 0 14px 10px;
  }
  .tabs {
    max-width: 240px;
  }
  .artifact {
    --most-height: max(160px, 100vh - 440px);
    flex: 1;
    overflow: auto;
  }
</style>
