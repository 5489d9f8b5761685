<script lang="ts">
  import Crosshair from "@lucide/svelte/icons/crosshair";
  import type { Finding, RunSubject } from "../model";
  import SourceText from "../components/SourceText.svelte";
  import MessageText from "../components/MessageText.svelte";
  import { scrollable } from "../components/scrollable";
  import { findingText, plainSummary } from "../record/findings";
  import { getRunNamer } from "../history/run-names";
  import { getShowSource } from "../source/links";
  import type { Run } from "../state/run.svelte";
  import CopyButton from "../components/CopyButton.svelte";
  import { contextMenu, type ContextMenu } from "../menus/context-menu";
  import { inert } from "../text";
  import EvidenceChain from "./EvidenceChain.svelte";
  import { VERDICT_STYLES } from "./verdict-styles";
  import ReviewControls from "./ReviewControls.svelte";
  import SourceLink from "./SourceLink.svelte";

  let { finding, subject, run }: { finding: Finding; subject: RunSubject; run?: Run } = $props();
  const { severity, set_off_by, why, chain, source, excerpt, step, from_run } = $derived(finding);
  const { word, Icon, tone } = $derived(VERDICT_STYLES[severity]);
  const showSource = getShowSource();
  const nameOf = getRunNamer();
  const origin = $derived.by(() => {
    if (from_run !== undefined) return `carried over from ${nameOf(from_run)}`;
    if (set_off_by !== undefined) return "in a pass";
    const planned = run?.info?.plan[step ?? -1];
    if (step !== undefined && planned) return `in step ${step + 1}: ${planned.label}`;
    return run && source && !chain.some(({ kind }) => kind === "process") ? "found in the source" : "";
  });
  const canSelect = $derived(from_run === undefined && finding.events.length > 0);
  const text = $derived(findingText(finding, word));

  function menu(): ContextMenu {
    const items = [];
    if (run && canSelect && run.layout.selection.finding !== finding.id)
      items.push({ label: "Filter by this finding", run: () => run.layout.toggleFinding(finding.id) });
    if (source) items.push({ label: "Show the source", run: () => showSource(subject, source) });
    return { label: "Copy finding", text, lines: true, items };
  }
</script>

<article class="stack" data-tone={tone} data-severity={severity} {@attach contextMenu(menu)}>
  <p class="top small">
    <Icon size={14} strokeWidth={2.3} /><strong>{word}</strong><span class="origin muted clip">
      {inert(origin)}
    </span>
    <CopyButton {text} label="Copy finding" lines />
    {#if run && canSelect}
      <button
        class="chip"
        data-tone="plain"
        title="Filter every view by this finding's evidence"
        aria-pressed={run.layout.selection.finding === finding.id}
        onclick={() => run.layout.toggleFinding(finding.id)}
      >
        <Crosshair size={12} />Select
      </button>
    {/if}
  </p>
  <h3 class="wrap"><MessageText text={plainSummary(finding)} /></h3>
  {#if set_off_by}<p class="wrap"><strong>Set off:</strong> <MessageText text={set_off_by} /></p>{/if}
  {#if chain.length > 0}<EvidenceChain
      {chain}
      finding={finding.id}
      onsource={source && (() => showSource(subject, source))}
      run={from_run === undefined ? run : undefined}
    />{/if}
  <p class="why muted"><MessageText text={why} /></p>
  {#if excerpt}<pre {@attach scrollable} class="sheet wrap"><SourceText text={excerpt} /></pre>{/if}
  {#if source}<SourceLink {subject} at={source} />{/if}
  {#if finding.accepted || (finding.fingerprint && run?.report)}
    <ReviewControls {finding} run={run?.report?.id} />
  {/if}
</article>

<style>
  article {
    gap: 6px;
    padding: 10px 12px 12px 14px;
    border: 1px solid var(--line);
    border-radius: var(--radius-control);
    background: var(--card);
    box-shadow: inset 3px 0 var(--tone);
  }
  .top {
    display: flex;
    align-items: center;
    gap: 6px;
    margin-bottom: -3px;
    color: var(--tone);
  }
  .origin {
    flex: 1;
  }
  .chip {
    margin: -3px -4px -3px 0;
  }
  strong {
    font-weight: var(--bold);
  }
  h3 {
    font-weight: var(--medium);
  }
  .why {
    font-size: var(--small);
    overflow-wrap: anywhere;
  }
  pre {
    max-height: 130px;
    overflow: auto;
    background: var(--sunken);
  }
</style>
