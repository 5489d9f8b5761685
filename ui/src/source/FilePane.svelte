<!-- One file: what there is to know about it, its text, and the chosen line's marks. -->
<script lang="ts">
  import Alert from "../components/Alert.svelte";
  import EmptyState from "../components/EmptyState.svelte";
  import type { Run } from "../state/run.svelte";
  import { inert, size } from "../text";
  import type { SourceBrowser } from "./browser.svelte";
  import CodeText from "./CodeText.svelte";
  import FileNotes from "./FileNotes.svelte";
  import { stepFrom } from "./find";
  import LinePanel from "./LinePanel.svelte";
  import { notesOf } from "./marks";
  import type { OpenFile } from "./open-file.svelte";

  let { source, file, run }: { source: SourceBrowser; file: OpenFile; run?: Run } = $props();
  const { content, problem } = $derived(file);
  const text = $derived(content?.text ?? "");
  const marks = $derived(file.dropped ? undefined : source.marks.get(file.path));
  const notes = $derived(notesOf(marks, file.events, !!run?.report));
  const chosen = $derived(notes.find(({ line }) => line === file.line));
  let code = $state<CodeText>();
  let showsBinary = $state(false);

  $effect(() => {
    if (run?.id) void file.followEvents(run.id, run.timeline.events);
  });

  export const countMarks = () => notes.length;
  export const openFind = () => code?.openFind();

  export function stepMark(by: 1 | -1) {
    const lines = notes.map(({ line }) => line);
    const caret = code?.caretLine() ?? 1;
    // The caret's own line comes first, unless it is chosen already.
    const line = lines[stepFrom(lines, caret === file.line ? caret : caret - by, by)];
    if (line !== undefined) file.goTo({ line });
  }

  /** Closes the find bar, and says whether it was open. */
  export function dismiss(): boolean {
    if (!code || source.find === null) return false;
    code.closeFind();
    return true;
  }

  function closePanel() {
    file.line = null;
    code?.focus();
  }
</script>

<div class={["file", { beside: source.showsTree }]}>
  <FileNotes {file} {run} />
  {#if problem}
    <div class="problem"><Alert {problem} /></div>
  {:else if !content}
    <EmptyState busy>Reading the file…</EmptyState>
  {:else if content.link_target !== null}
    <EmptyState>
      <span>
        This is a link to <code class="wrap">{inert(content.link_target)}</code>. It was not followed.
      </span>
    </EmptyState>
  {:else if content.is_binary && !showsBinary && file.line === null}
    <EmptyState>
      This file of {size(content.size)} does not look like text. It could hold code all the same.
      {#snippet action()}
        <button class="button" onclick={() => (showsBinary = true)}>Show it as text</button>
      {/snippet}
    </EmptyState>
  {:else if !text}
    <EmptyState>This file is empty.</EmptyState>
  {:else}
    <CodeText {source} {file} {text} {notes} bind:this={code} />
  {/if}
  {#if chosen}
    {#key chosen.line}
      <LinePanel {file} line={chosen.line} mark={marks?.get(chosen.line)} {run} onclose={closePanel} />
    {/key}
  {/if}
</div>

<style>
  .file {
    display: flex;
    flex-direction: column;
    overflow: hidden;
  }
  .beside {
    border-left: 1px solid var(--line);
  }
  .problem {
    flex: 1;
    padding: 10px;
  }
</style>
