<!-- Chips for the profile, weak layers and allowances in force, and for the worst finding so far. -->
<script lang="ts">
  import { describe } from "../allowances";
  import type { Tone } from "../components/status-styles";
  import { VERDICT_STYLES } from "../findings/verdict-styles";
  import { contextMenu } from "../menus/context-menu";
  import type { Run } from "../state/run.svelte";
  import { count, inert } from "../text";
  import { STATE_WORDS, weakLayers } from "./layers";

  let { run }: { run: Run } = $props();
  const { task, allowances } = $derived(run.request);
  const { activeSandbox } = $derived(run);
  const weak = $derived(activeSandbox ? weakLayers(activeSandbox.layers) : []);
  const findings = $derived(run.report ? [] : run.record.findings.list);
  const worst = $derived(findings[0]?.severity);
</script>

<!-- Its menu copies it with the details, which are one to a line. -->
{#snippet chip(label: string, tone: Tone, details: string[])}
  <span
    class="chip"
    data-tone={tone}
    title={details.map(inert).join("\n")}
    {@attach contextMenu(() => ({ text: [label, ...details].map(inert).join("\n"), lines: true }))}
  >
    {inert(label)}
  </span>
{/snippet}

{#if run.frontendName}
  {@render chip(run.frontendName, "accent", ["It was started outside this window"])}
{/if}
{#if weak.length > 0}
  {const lines = $derived(weak.map(({ name, state, detail }) => `${name}: ${STATE_WORDS[state]}. ${detail}`))}
  {@render chip("Weaker sandbox", "warn", lines)}
{/if}
{#if activeSandbox && !(run.report && task.kind === "vetting")}
  {const { name, sees, reaches } = $derived(activeSandbox.profile)}
  {@render chip(`${name} profile`, "plain", [sees, reaches])}
{/if}
{#if worst}
  {const { Icon, tone } = $derived(VERDICT_STYLES[worst])}
  <button
    class="chip"
    data-tone={tone}
    title="Show the findings"
    onclick={() => {
      run.layout.front = "panels";
      run.layout.shrink((run.layout.tab = "Activity"));
    }}
  >
    <Icon size={12} aria-label={worst} />{count(findings.length, "finding")}
  </button>
{/if}
{#if allowances.length > 0}
  {@render chip(count(allowances.length, "allowance"), "warn", allowances.map(describe))}
{/if}
