<!-- A file's text with its marks, and the bar that finds text in it. -->
<script lang="ts">
  import { tick, untrack } from "svelte";
  import type { SourceBrowser } from "./browser.svelte";
  import { CodeReader } from "./code-reader";
  import { findAll, type Found, stepFrom } from "./find";
  import FindBar from "./FindBar.svelte";
  import type { MarginNote } from "./marks";
  import type { OpenFile } from "./open-file.svelte";

  type Props = { source: SourceBrowser; file: OpenFile; text: string; notes: MarginNote[] };
  let { source, file, text, notes }: Props = $props();
  let reader = $state.raw<CodeReader>();
  let bar = $state<FindBar>();
  let selection = $state.raw<Found>({ from: 0, to: 0 });
  const found = $derived(findAll(text, source.find ?? source.search.query));
  const current = $derived(found.findIndex(({ from, to }) => from === selection.from && to === selection.to));

  function create(parent: HTMLElement) {
    const shown = untrack(() => file);
    const created = new CodeReader(parent, {
      path: shown.path,
      language: shown.dropped?.evaluated_by ?? shown.path,
      text,
      scrollTo: shown.scroll,
      onchoose: (line) => (shown.line = line),
      onselect: (range) => (selection = range),
    });
    const { view } = (reader = created);
    view.scrollDOM.addEventListener("scroll", () => (shown.scroll = view.scrollSnapshot()));
    return () => view.destroy();
  }

  $effect(() => reader?.setNotes(notes));
  $effect(() => reader?.setChosen(file.line));
  $effect(() => reader?.setFound(found, current));
  $effect(() => {
    if (!reader || !file.jump) return;
    reader.jump(file.jump);
    file.jump = null;
  });

  function stepMatch(by: 1 | -1, from = selection.from) {
    const starts = found.map((each) => each.from);
    const next = found[stepFrom(starts, from, by)];
    if (next) reader?.select(next);
  }

  function onquery(query: string) {
    source.find = query;
    stepMatch(1, selection.from - 1);
  }

  export async function openFind() {
    source.find ??= source.search.query;
    await tick();
    bar?.focus();
  }

  export function closeFind() {
    source.find = null;
    focus();
  }

  export const focus = () => reader?.view.focus();

  export const caretLine = () => reader?.line;
</script>

{#if source.find !== null}
  <FindBar
    bind:this={bar}
    query={source.find}
    total={found.length}
    {current}
    {onquery}
    onstep={stepMatch}
    onclose={closeFind}
  />
{/if}
<div {@attach create}></div>

<style>
  div {
    flex: 1;
    display: grid;
    grid-template: minmax(0, 1fr) / minmax(0, 1fr);
    min-height: 40px;
    contain: strict;
  }
  div :global([aria-current="true"]) {
    background: var(--accent-soft);
    box-shadow: inset 2px 0 var(--accent);
  }
  div :global(.cm-found),
  div :global(.cm-found *) {
    background: var(--highlight);
    color: var(--on-highlight);
  }
  div :global(.cm-current) {
    outline: 2px solid var(--accent);
  }
</style>
