<!-- The editor of a snippet, or of a copy of a script. It fills its parent. -->
<script lang="ts">
  import FilePen from "@lucide/svelte/icons/file-pen";
  import { untrack } from "svelte";
  import Alert from "../components/Alert.svelte";
  import EnlargeButton from "../components/EnlargeButton.svelte";
  import PanelHeader from "../components/PanelHeader.svelte";
  import type { OpenItem } from "../state/open-item.svelte";
  import { inert } from "../text";
  import EditorFooter from "./EditorFooter.svelte";
  import { followRun } from "./follow-run.svelte";
  import type { Script } from "./script.svelte";

  let { item, script }: { item: OpenItem; script: Script } = $props();
  let footer: EditorFooter;

  function onkeydown(event: KeyboardEvent) {
    if (event.key === "F6") footer.focus();
    else if (event.ctrlKey && event.key === "s") void script.saveAs();
  }
</script>

<!-- svelte-ignore a11y_no_noninteractive_element_interactions -->
<section class="card" aria-label="Editor" {onkeydown}>
  <PanelHeader title={inert(script.name)} icon={FilePen} total={script.isCopy ? "your copy" : ""}>
    <span class="muted small keys" title="Tab indents. F6, or Esc and then Tab, leaves the editor.">
      Ctrl-Enter runs it
    </span>
    <EnlargeButton name="Editor" />
  </PanelHeader>
  <div class="text">
    <div
      {@attach (parent) => untrack(() => script.show(parent))}
      {@attach () => (item.run ? followRun(script, item.run) : undefined)}
    ></div>
  </div>
  {#if script.problem}
    <div class="problem"><Alert problem={script.problem} ondismiss={() => (script.problem = null)} /></div>
  {/if}
  <EditorFooter {item} {script} bind:this={footer} />
</section>

<style>
  section {
    display: flex;
    flex-direction: column;
    overflow: hidden;
    container-type: inline-size;
  }
  .keys {
    white-space: nowrap;
  }
  @container (max-width: 300px) {
    .keys {
      display: none;
    }
  }
  .text {
    position: relative;
    flex: 1;
    min-height: 40px;
  }
  /* WebKit can lose a height that is a share of a flex item's, and the editor would then not scroll. */
  .text div {
    position: absolute;
    inset: 0;
  }
  .problem {
    padding: 6px;
  }
</style>
