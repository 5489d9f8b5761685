<!-- A finding's evidence, from cause to effect. Each link opens to its event or, without one, to the code. -->
<script lang="ts">
  import ArrowRight from "@lucide/svelte/icons/arrow-right";
  import Cpu from "@lucide/svelte/icons/cpu";
  import FileText from "@lucide/svelte/icons/file-text";
  import Globe from "@lucide/svelte/icons/globe";
  import ListTree from "@lucide/svelte/icons/list-tree";
  import Package from "@lucide/svelte/icons/package";
  import ScrollText from "@lucide/svelte/icons/scroll-text";
  import type { Evidence } from "../model";
  import type { Run } from "../state/run.svelte";
  import { contextMenu } from "../menus/context-menu";
  import { eventItems } from "../menus/run-menus";
  import { inert } from "../text";

  /** Without `run`, the events can't be opened. `onsource` opens the finding's line, if it has one. */
  type Props = { chain: Evidence[]; finding: number; run?: Run; onsource?: () => void };
  let { chain, finding, run, onsource }: Props = $props();
  const ICONS = {
    dependency: Package,
    script: ScrollText,
    process: ListTree,
    file: FileText,
    request: Globe,
    syscall: Cpu,
  };

  function actionOf({ label, event }: Evidence): (() => void) | undefined {
    if (event !== null) return run && (() => run.showEvidence(event, finding));
    // Texts that one line evaluated share a label, so the link then leads to that line and not to the wrong text.
    const [text, another] = run?.report?.dropped_files.filter(({ path }) => path === label) ?? [];
    return text?.sha256 && !another ? () => run?.showSource(text) : onsource;
  }

  async function menuOf(evidence: Evidence) {
    const { label: text, event } = evidence;
    if (event !== null) return { text, items: run ? await eventItems(run, event) : [] };
    const show = actionOf(evidence);
    return { text, items: show ? [{ label: "Show the source", run: show }] : [] };
  }
</script>

<ol aria-label="Evidence">
  {#each chain as { kind, label, event }, index (index)}
    {const Icon = $derived(ICONS[kind])}
    {const onclick = $derived(actionOf({ kind, label, event }))}
    <li title="{kind}: {inert(label)}" {@attach contextMenu(() => menuOf({ kind, label, event }))}>
      {#if index > 0}<ArrowRight size={12} />{/if}
      <button
        data-kind={kind}
        disabled={!onclick}
        aria-current={event !== null && !!run?.layout.isShowing(event)}
        {onclick}
      >
        <Icon size={14} aria-label={kind} /><span class="mono clip">{inert(label)}</span>
      </button>
    </li>
  {/each}
</ol>

<style>
  ol,
  li,
  button {
    display: flex;
    align-items: center;
    gap: 4px;
    min-width: 0;
  }
  ol {
    flex-wrap: wrap;
    margin: 0;
    padding: 0;
    color: var(--muted);
  }
  button {
    height: 25px;
    padding: 0 8px 0 7px;
    border: 1px solid var(--line);
    border-radius: var(--radius-control);
    opacity: 1;
  }
  /* A disabled button would swallow the click that opens the menu. */
  button:disabled {
    pointer-events: none;
  }
  button:enabled {
    border-color: transparent;
    background: var(--accent-soft);
    color: var(--accent);
  }
  button:enabled:hover,
  button[aria-current="true"] {
    border-color: var(--accent);
  }
  span {
    color: var(--ink);
  }
</style>
