<!-- How the program ended, and the verdict. The report says which of the two comes first. -->
<script lang="ts">
  import { VERDICT_STYLES } from "../../findings/verdict-styles";
  import type { Report } from "../../model";
  import MessageText from "../../components/MessageText.svelte";
  import SourceLink from "../../findings/SourceLink.svelte";
  import { inert } from "../../text";

  let { report }: { report: Report } = $props();
  const { word, Icon, tone } = $derived(VERDICT_STYLES[report.verdict]);
  const { leads_with_summary: leads, summary, sandbox_part, error } = $derived(report);
</script>

{#snippet ending()}
  <div class={["ending", { leads }]}>
    <svelte:element this={leads ? "h2" : "b"} class="wrap">{inert(summary)}</svelte:element>
    {#if sandbox_part}<span>{inert(sandbox_part)}</span>{/if}
    {#if error?.source}<SourceLink subject={{ run: report.id }} at={error.source} />{/if}
  </div>
{/snippet}

<header data-verdict={report.verdict}>
  <div role="status">
    {#if leads}{@render ending()}{/if}
    <div class={["verdict", { leads: !leads }]} data-tone={tone}>
      <span class="icon"><Icon size={leads ? 16 : 20} strokeWidth={2.1} /></span>
      <div>
        <svelte:element this={leads ? "b" : "h2"} class="word">{word}</svelte:element>
        <MessageText text={report.headline} />
      </div>
    </div>
    {#if !leads && sandbox_part}{@render ending()}{/if}
  </div>
</header>

<style>
  .ending,
  .verdict {
    padding: 7px 18px;
    overflow-wrap: anywhere;
  }
  /* The pane's own button lies over the top right corner. */
  .leads {
    padding: 11px 44px 10px 18px;
  }
  .ending:last-child {
    border-bottom: 1px solid var(--line);
  }
  .ending > span {
    margin-right: 6px;
  }
  .ending :global(button) {
    vertical-align: bottom;
  }
  .verdict {
    display: grid;
    grid-template-columns: auto minmax(0, 1fr);
    gap: 8px;
    background: var(--tone-soft);
  }
  .icon {
    display: grid;
    place-items: center;
    height: 1lh;
    color: var(--tone);
  }
  .verdict.leads {
    gap: 12px;
  }
  .leads .icon {
    width: 38px;
    height: 38px;
    border-radius: var(--radius);
    background: var(--tone);
    color: var(--card);
  }
  h2 {
    font-size: var(--large);
    line-height: 1.3;
    text-wrap: balance;
  }
  b {
    margin-right: 2px;
    font-weight: var(--bold);
  }
  .word {
    color: var(--tone);
  }
</style>
