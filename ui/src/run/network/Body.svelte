<!-- What the program sent, as inert text or as hex. -->
<script lang="ts">
  import type { Chunk } from "../../model";
  import { asHex, asText, bytesOf, isText } from "../../record/body";
  import { size } from "../../text";

  /** `sent` is known once the exchange has ended. */
  let { title, chunks, sent }: { title: string; chunks: Chunk[]; sent?: number } = $props();
  const KEPT = 64 * 1024;
  const bytes = $derived(bytesOf(chunks));
  let chosen = $state<"Text" | "Hex" | null>(null);
  const form = $derived(chosen ?? (isText(bytes) ? "Text" : "Hex"));
</script>

<div class="top">
  <h4>{title}</h4>
  <span class="amount muted small">{size(sent ?? bytes.length)}{sent === undefined ? " so far" : ""}</span>
  {#each ["Text", "Hex"] as const as name (name)}
    <button class="chip" data-tone="plain" aria-pressed={form === name} onclick={() => (chosen = name)}>
      {name}
    </button>
  {/each}
</div>
{#if sent === undefined ? bytes.length >= KEPT : sent > bytes.length}
  <p class="cut small">Only the first {size(bytes.length)} were kept.</p>
{/if}
<pre class={["sheet", { wrap: form === "Text" }]} aria-label={title}>{form === "Text"
    ? asText(bytes)
    : asHex(bytes)}</pre>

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
    max-height: 190px;
    overflow: auto;
  }
</style>
