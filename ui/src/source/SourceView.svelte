<!-- The files of a draft or a run: a tree or search results, and one file's code. It fills its parent. -->
<script lang="ts">
  import { type Snippet, tick } from "svelte";
  import Alert from "../components/Alert.svelte";
  import EmptyState from "../components/EmptyState.svelte";
  import Split from "../components/Split.svelte";
  import type { RunDraft } from "../state/draft.svelte";
  import type { Run } from "../state/run.svelte";
  import FilePane from "./FilePane.svelte";
  import SidePane from "./SidePane.svelte";
  import SourceHeader from "./SourceHeader.svelte";

  type Props = ({ draft: RunDraft; run?: undefined } | { run: Run; draft?: undefined }) & {
    actions?: Snippet;
  };
  let props: Props = $props();
  const { run, actions } = $derived(props);
  const source = $derived(props.run ? props.run.source : props.draft.source);
  let side = $state<SidePane>();
  let pane = $state<FilePane>();

  $effect(() => source.keepCurrent());
  $effect(() => source.suggestFile());
  $effect(() => {
    const history = run?.sourceHistory;
    if (run?.layout.front === "source") return () => history?.clear();
  });

  async function searchAll() {
    source.showsTree = true;
    await tick();
    side?.focusSearch();
  }

  /** These keys work wherever the focus is, since nothing else on the screen takes them. */
  function onshortcut(event: KeyboardEvent) {
    const { key, ctrlKey, shiftKey } = event;
    const isFind = ctrlKey && key.toLowerCase() === "f";
    if (event.defaultPrevented || (!isFind && key !== "F8")) return;
    event.preventDefault();
    source.isInUse = true;
    if (!isFind) pane?.stepMark(shiftKey ? -1 : 1);
    else if (shiftKey) void searchAll();
    else pane?.openFind();
  }

  function onkeydown(event: KeyboardEvent) {
    source.isInUse = true;
    if (event.key !== "Escape" || event.defaultPrevented) return;
    if (pane?.dismiss() || run?.sourceHistory.back()) event.preventDefault();
  }
</script>

<svelte:document onkeydown={onshortcut} />

<!-- svelte-ignore a11y_no_noninteractive_element_interactions -->
<section
  class="card"
  aria-label="Source"
  bind:offsetWidth={source.width}
  {onkeydown}
  onpointerdown={() => (source.isInUse = true)}
  onwheel={() => (source.isInUse = true)}
>
  <SourceHeader {source} history={run?.sourceHistory} {pane} {actions} />
  <div>
    <Split name="files and code" size={run ? 22 : 30} firstRoom={source.showsTree ? "share" : "none"}>
      {#snippet first()}<SidePane {source} bind:this={side} />{/snippet}
      {#snippet second()}
        {#if source.file}
          {#key source.file}<FilePane {source} file={source.file} {run} bind:this={pane} />{/key}
        {:else if source.tree.root && "remedy" in source.tree.root}
          <div class="problem"><Alert problem={source.tree.root} /></div>
        {:else}
          <EmptyState busy={!source.tree.root}>
            {source.tree.root ? "Choose a file to read it. Reading runs nothing." : "Reading the files…"}
          </EmptyState>
        {/if}
      {/snippet}
    </Split>
  </div>
</section>

<style>
  section {
    display: grid;
    flex: 1;
    grid-template: auto minmax(0, 1fr) / minmax(0, 1fr);
    min-width: 0;
    min-height: 0;
    overflow: hidden;
  }
  section > div {
    --gap: 6px;
  }
  .problem {
    padding: 10px;
    overflow: auto;
  }
</style>
