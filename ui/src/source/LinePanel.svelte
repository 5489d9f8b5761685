<!-- All that is known of one line: its findings, entry points, sensitive places and events. -->
<script lang="ts">
  import X from "@lucide/svelte/icons/x";
  import SeenMark from "../code/SeenMark.svelte";
  import MessageText from "../components/MessageText.svelte";
  import { scrollable } from "../components/scrollable";
  import ShowMoreList from "../components/ShowMoreList.svelte";
  import SourceText from "../components/SourceText.svelte";
  import { VERDICT_STYLES } from "../findings/verdict-styles";
  import { phraseOf } from "../record/code";
  import type { Run } from "../state/run.svelte";
  import DroppedLink from "./DroppedLink.svelte";
  import LineEventList from "./LineEventList.svelte";
  import { emptyMark, type LineMark } from "./marks";
  import type { OpenFile } from "./open-file.svelte";

  type Props = { file: OpenFile; line: number; mark?: LineMark; run?: Run; onclose: () => void };
  let { file, line, mark = emptyMark(), run, onclose }: Props = $props();
  const events = $derived(file.events.find((each) => each.line === line));
  const dropped = $derived(
    run?.report?.dropped_files.filter(({ evaluated_at: at }) => at?.file === file.path && at.line === line),
  );
</script>

{#snippet seen(ran: boolean)}
  {#if run?.report}<SeenMark word={ran ? "ran" : "not seen to run"} isSeen={ran} />{/if}
{/snippet}

<div class="panel small" role="group" aria-label="Line {line}">
  <h3 class="small">Line {line}</h3>
  <div class="stack" aria-live="polite" {@attach scrollable}>
    <ShowMoreList items={mark.findings} first={5}>
      {#snippet row({ severity, summary })}
        {const { word, Icon, tone } = $derived(VERDICT_STYLES[severity])}
        <p>
          <span class="chip" data-tone={tone}><Icon size={12} strokeWidth={2.3} />{word}</span>
          <MessageText text={summary} />
        </p>
      {/snippet}
    </ShowMoreList>
    <ShowMoreList items={mark.entries} first={5}>
      {#snippet row({ when, exercised })}<p>
          {@render seen(exercised)}
          <MessageText text={when} />
        </p>{/snippet}
    </ShowMoreList>
    <ShowMoreList items={mark.places} first={5}>
      {#snippet row({ capability, in_flow, what, ran })}
        <p>
          {@render seen(ran)}
          {phraseOf(capability)}{in_flow ? ", as part of a flow" : ""}:
          <code><SourceText text={what} /></code>
        </p>
      {/snippet}
    </ShowMoreList>
    {#if run}
      <ShowMoreList items={dropped ?? []} first={3}>
        {#snippet row(text)}<p><DroppedLink {run} file={text} /></p>{/snippet}
      </ShowMoreList>
      {#if events}<LineEventList {run} path={file.path} {events} />{/if}
    {/if}
  </div>
  <button class="icon-button" aria-label="Close the line's details" onclick={onclose}><X size={14} /></button>
</div>

<style>
  .panel {
    display: grid;
    flex: none;
    grid-template: minmax(0, 1fr) / auto minmax(0, 1fr) auto;
    column-gap: 12px;
    max-height: 45%;
    padding: 0 4px 0 10px;
    border-top: 1px solid var(--line);
    background: var(--sunken);
    overflow-wrap: anywhere;
  }
  h3,
  .stack {
    padding: 8px 0;
    line-height: 22px;
  }
  .stack {
    gap: 4px;
    overflow: hidden auto;
  }
  p :global(.chip) {
    margin-right: 2px;
    vertical-align: -2px;
  }
  .icon-button {
    margin-top: 6px;
  }
</style>
