<script lang="ts">
  import HighlightedText from "../../components/HighlightedText.svelte";
  import CopyButton from "../../components/CopyButton.svelte";
  import { contextMenu, copyItem } from "../../menus/context-menu";
  import { inert } from "../../text";

  type Props = { title: string; note?: string; headers: [string, string][]; highlights?: string[] };
  let { title, note, headers, highlights = [] }: Props = $props();
  const text = $derived(headers.map(([name, value]) => inert(`${name}: ${value}`)).join("\n"));
  const menuOf = (name: string, value: string) => ({
    label: "Copy this header",
    text: `${name}: ${value}`,
    items: [copyItem("Copy its value", value), copyItem("Copy all headers", text, true)],
  });
</script>

<div>
  <h4>{title} <span class="muted small">{inert(note ?? "")}</span></h4>
  {#if text}<CopyButton {text} label="Copy “{title}”" lines />{/if}
</div>
{#if headers.length > 0}
  <ul class="sheet mono" aria-label={title}>
    {#each headers as [name, value], index (index)}
      <li class="wrap" {@attach contextMenu(() => menuOf(name, value))}>
        <span class="muted"><HighlightedText text={name} {highlights} />:</span>
        <bdi><HighlightedText text={value} {highlights} /></bdi>
      </li>
    {/each}
  </ul>
{/if}

<style>
  div {
    display: flex;
    align-items: center;
    justify-content: space-between;
  }
  h4 span {
    margin-left: 4px;
    font-weight: 400;
  }
  li {
    padding-left: 2ch;
    text-indent: -2ch;
  }
</style>
