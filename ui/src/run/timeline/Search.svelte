<!-- The search box that filters every view, with chips for the selected process, finding and time range. -->
<script lang="ts">
  import SearchIcon from "@lucide/svelte/icons/search";
  import X from "@lucide/svelte/icons/x";
  import { VERDICT_STYLES } from "../../findings/verdict-styles";
  import type { Run } from "../../state/run.svelte";
  import { inert, timestamp } from "../../text";

  let { run }: { run: Run } = $props();
  const { selection } = $derived(run.layout);
  const { process, range } = $derived(selection);
  const finding = $derived(run.record.findings.list.find(({ id }) => id === selection.finding));
  const id = $props.id();
  let input: HTMLInputElement;
  const EXAMPLES = [
    ["path:~/.ssh", "one field: also host, url, command, call, output, line"],
    ["process:curl", "who did it: also pid"],
    ["result:blocked", "how it went: also reason, error"],
    ["operation:write", "what was tried: also kind, protocol"],
    ["-node_modules", "without this"],
    ['"two words"', "with its spaces"],
    ["^/tmp  .sh$", "how it starts, and how it ends"],
  ];

  function onkeydown(event: KeyboardEvent) {
    if (!event.ctrlKey || event.key.toLowerCase() !== "f") return;
    event.preventDefault();
    input.focus();
    input.select();
  }
</script>

<svelte:window {onkeydown} />

{#snippet chip(part: "process" | "finding" | "range", name: string, text: string, title = text)}
  <button
    class="chip"
    data-tone="accent"
    aria-label="Clear the {name}: {text}"
    {title}
    onclick={() => {
      selection[part] = null;
      if (part === "process") run.layout.processTree.selected = null;
    }}
  >
    <span class="clip">{text}</span><X size={12} />
  </button>
{/snippet}

<div class={["search", { active: selection.active }]} role="search" aria-label="Selection">
  <SearchIcon size={14} />
  {#if process}
    {@render chip(
      "process",
      "process",
      `${inert(process.name)} ${process.pid}`,
      `${inert(process.name)}, process ${process.pid}, and all that it started`,
    )}
  {/if}
  {#if finding}
    {@render chip(
      "finding",
      "finding",
      `${VERDICT_STYLES[finding.severity].word} finding`,
      inert(finding.summary),
    )}
  {/if}
  {#if range}{@render chip("range", "time range", `${timestamp(range[0])} to ${timestamp(range[1])}`)}{/if}
  <input
    placeholder={selection.active ? "Search" : "Search, or drag over a time"}
    aria-label="Search this run"
    aria-describedby={id}
    spellcheck="false"
    bind:this={input}
    bind:value={selection.search}
  />
  {#if selection.active}
    <button
      class="icon-button"
      aria-label="Clear the selection"
      title="Clear the selection (Esc)"
      onclick={() => selection.clear()}
    >
      <X size={14} />
    </button>
  {/if}
  <dl {id} class="card small">
    {#each EXAMPLES as [example, meaning] (example)}
      <dt class="mono">{example}</dt>
      <dd class="muted">{meaning}</dd>
    {/each}
  </dl>
</div>

<style>
  .search {
    position: relative;
    display: flex;
    flex: none;
    align-items: center;
    gap: 4px;
    width: clamp(190px, 46%, 620px);
    height: 28px;
    padding: 0 2px 0 8px;
    border: 1px solid var(--line);
    border-radius: var(--radius-control);
    background: var(--sunken);
    color: var(--muted);
  }
  .active {
    border-color: var(--accent);
  }
  .search:has(input:focus) {
    outline: 2px solid var(--accent);
    outline-offset: -1px;
  }
  .chip {
    flex: 0 1 auto;
    gap: 4px;
    min-width: 0;
    padding: 0 5px 0 8px;
  }
  input {
    flex: 1 0 56px;
    width: 0;
    padding: 0 2px;
    border: 0;
    outline: 0;
    background: none;
    color: var(--ink);
    text-overflow: ellipsis;
  }
  dl {
    position: absolute;
    top: calc(100% + 8px);
    left: -1px;
    z-index: 30;
    display: none;
    grid-template-columns: max-content max-content;
    gap: 4px 16px;
    padding: 10px 14px;
    box-shadow: 0 6px 20px rgb(0 0 0 / 16%);
    pointer-events: none;
  }
  input:focus:placeholder-shown ~ dl {
    display: grid;
  }
  dt {
    color: var(--ink);
  }
</style>
