<!-- Some indicators as plain text. Each can be copied, and so can all of them, one to a line. -->
<script lang="ts">
  import CopyButton from "../../components/CopyButton.svelte";
  import ShowMoreList from "../../components/ShowMoreList.svelte";
  import { contextMenu, type ContextMenu } from "../../menus/context-menu";
  import { inert, number } from "../../text";

  type Props = { heading: string; values: string[]; hint?: string; menuOf?: (text: string) => ContextMenu };
  let { heading, values, hint, menuOf = (text) => ({ text }) }: Props = $props();
</script>

<div class="group" role="group" aria-label={inert(heading)}>
  <div class="top">
    <h4 class="small">{inert(heading)}</h4>
    {#if hint}<span class="muted small">{hint}</span>{/if}
    {#if values.length > 1}
      <CopyButton text={values.map(inert).join("\n")} label="Copy all {number(values.length)}" lines wide />
    {/if}
  </div>
  <ShowMoreList items={values} first={5}>
    {#snippet row(text)}
      <p {@attach contextMenu(() => menuOf(text))}>
        <span class="mono wrap">{inert(text)}</span><CopyButton {text} label="Copy {text}" />
      </p>
    {/snippet}
  </ShowMoreList>
</div>

<style>
  .group {
    display: grid;
    justify-items: start;
    gap: 6px;
  }
  .top {
    display: flex;
    flex-wrap: wrap;
    align-items: center;
    gap: 0 8px;
  }
  .top :global(.button) {
    height: 24px;
    padding: 0 8px;
    font-size: var(--small);
  }
  h4 {
    font-size: var(--small);
    font-weight: var(--medium);
  }
  p {
    display: grid;
    grid-template-columns: minmax(0, auto) auto;
    align-items: center;
    gap: 4px;
  }
</style>
