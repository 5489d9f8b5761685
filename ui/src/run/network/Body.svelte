<!-- What the program sent, as inert text or as hex. -->
<script lang="ts">
  import type { Chunk } from "../../model";
  import HighlightedText from "../../components/HighlightedText.svelte";
  import { scrollable } from "../../components/scrollable";
  import { asHex, asText, bytesOf, isText } from "../../record/body";
  import CopyButton from "../../components/CopyButton.svelte";
  import { contextMenu } from "../../menus/context-menu";
  import { size } from "../../text";

  /** `sent` is known once the exchange has ended. */
  type Props = { title: string; chunks: Chunk[]; sent?: number; highlights: string[] };
  let { title, chunks, sent, highlights }: Props = $props();
  const KEPT = 64 * 1024;
  const bytes = $derived(bytesOf(chunks));
  const text = $derived(asText(bytes));
  let chosen = $state<"Text" | "Hex" | null>(null);
  const form = $derived(
    chosen ?? (isText(bytes) || highlights.some((part) => part && text.includes(part)) ? "Text" : "Hex"),
  );
  const shown = $derived(form === "Text" ? text : asHex(bytes));
  const label = "Copy what was sent";
  const menu = contextMenu(() => ({ text: shown, lines: true, label }));

  function toMarker(sheet: HTMLElement) {
    sheet.scrollTop = (sheet.querySelector("mark")?.offsetTop ?? 0) - sheet.clientHeight / 3;
  }
</script>

<div class="top">
  <h4>{title}</h4>
  <span class="amount muted small">{size(sent ?? bytes.length)}{sent === undefined ? " so far" : ""}</span>
  {#each ["Text", "Hex"] as const as name (name)}
    <button class="chip" data-tone="plain" aria-pressed={form === name} onclick={() => (chosen = name)}>
      {name}
    </button>
  {/each}
  <CopyButton text={shown} {label} lines />
</div>
{#if sent === undefined ? bytes.length >= KEPT : sent > bytes.length}
  <p class="cut small">Only the first {size(bytes.length)} were kept.</p>
{/if}
{#if form === "Text"}
  <pre
    {@attach scrollable}
    class="sheet wrap"
    aria-label={title}
    {@attach toMarker}
    {@attach menu}><HighlightedText {text} {highlights} lines /></pre>
{:else}
  <pre class="sheet" aria-label={title} {@attach scrollable} {@attach menu}>{shown}</pre>
{/if}

<style>
  .top {
    display: flex;
    align-items: center;
    gap: 4px;
  }
  .amount {
    flex: 1;
    margin-left: 4px;
  }
  .cut {
    color: var(--warn);
  }
  pre {
    position: relative;
    max-height: 190px;
    overflow: auto;
  }
</style>
