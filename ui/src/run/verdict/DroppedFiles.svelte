<script lang="ts">
  import type { DroppedFile } from "../../model";
  import ShowMoreList from "../../components/ShowMoreList.svelte";
  import type { Run } from "../../state/run.svelte";
  import DroppedFacts from "../DroppedFacts.svelte";
  import CopyableText from "../../components/CopyableText.svelte";

  let { run, files }: { run: Run; files: DroppedFile[] } = $props();
  const removed = $derived(files.filter((file) => !file.evaluated_by));
  const evaluated = $derived(files.filter((file) => file.evaluated_by));
</script>

{#snippet group(label: string, heading: string, items: DroppedFile[])}
  {#if items.length > 0}
    <div class="stack" role="group" aria-label={label}>
      <h3>{heading}</h3>
      <p class="muted">Belljar kept copies for you to inspect. Don't run them.</p>
      <ShowMoreList {items} first={3}>
        {#snippet row(file)}
          <div class="sheet stack small">
            <code><CopyableText text={file.path} name="the path" /></code><DroppedFacts {run} {file} />
          </div>
        {/snippet}
      </ShowMoreList>
    </div>
  {/if}
{/snippet}

{@render group("Dropped files", "What it wrote, ran and removed", removed)}
{@render group("Evaluated text", "Text that it evaluated as code", evaluated)}
