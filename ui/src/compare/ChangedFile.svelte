<!-- A file that differs between two versions. It unfolds to its diff. -->
<script lang="ts">
  import Alert from "../components/Alert.svelte";
  import StatusBadge from "../components/StatusBadge.svelte";
  import type { ChangeDetail, Problem } from "../model";
  import DiffView from "../review/DiffView.svelte";
  import FileFacts from "../review/FileFacts.svelte";
  import { compareFile } from "../shell";
  import { contextMenu } from "../menus/context-menu";
  import { inert } from "../text";

  let { pair, detail }: { pair: [string, string]; detail: ChangeDetail } = $props();
  let open = $state(false);
</script>

<p {@attach contextMenu(() => ({ text: detail.path, label: "Copy path" }))}>
  <StatusBadge name={detail.change} />
  <button class="link mono wrap" aria-expanded={open} title="Show the diff" onclick={() => (open = !open)}>
    {inert(detail.path)}
  </button>
</p>
{#if open}
  {#await compareFile(...pair, detail.path) then file}
    {#if file.contents.kind !== "text" || file.from}
      <FileFacts {file} />
    {/if}
    <div class="diff"><DiffView {file} /></div>
  {:catch problem}
    <Alert problem={problem as Problem} tone="alert" />
  {/await}
{/if}

<style>
  p {
    display: flex;
    align-items: center;
    gap: 8px;
  }
  .diff {
    display: flex;
    flex-direction: column;
    max-height: 420px;
  }
</style>
