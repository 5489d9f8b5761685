<!-- Where a text came from, and what is missing from the view of it. -->
<script lang="ts">
  import MessageText from "../components/MessageText.svelte";
  import SourceLink from "../findings/SourceLink.svelte";
  import type { Run } from "../state/run.svelte";
  import { inert, size } from "../text";
  import type { OpenFile } from "./open-file.svelte";

  let { file, run }: { file: OpenFile; run?: Run } = $props();
  const { content, dropped, eventsProblem } = $derived(file);
  const lineCount = $derived(content?.text.split("\n").length ?? 0);
  const isPastEnd = $derived(!!content?.text && file.line !== null && file.line > lineCount);
</script>

{#if dropped && run}
  <p class="small" data-tone="plain">
    {#if dropped.evaluated_by}
      The program had {inert(dropped.evaluated_by)} evaluate this text{dropped.evaluated_at ? ", at" : "."}
      {#if dropped.evaluated_at}<SourceLink subject={run.request.subject} at={dropped.evaluated_at} />{/if}
    {:else}
      The program wrote this file and ran it. This is Belljar's copy.
    {/if}
  </p>
{/if}
{#if content?.note}<p class="small" data-tone="plain">
    <span><MessageText text={content.note} /></span>
  </p>{/if}
{#if content?.cut}
  <p class="small" data-tone="warn">
    Only the start of this file is shown. It has {size(content.size)} in all.
  </p>
{/if}
{#if isPastEnd}<p class="small" data-tone="warn">The text that is shown has no line {file.line}.</p>{/if}
{#if eventsProblem}
  <p class="small" data-tone="warn">The margin lacks the lines' events. {inert(eventsProblem.message)}</p>
{/if}

<style>
  p {
    display: flex;
    flex-wrap: wrap;
    align-items: center;
    gap: 0 8px;
    padding: 4px 10px;
    border-bottom: 1px solid var(--line);
    background: var(--tone-soft);
    color: var(--tone);
    overflow-wrap: anywhere;
  }
</style>
