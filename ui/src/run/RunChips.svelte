<!-- Chips for the profile, weak layers and allowances in force, and for the worst finding so far. -->
<script lang="ts">
  import { describe } from "../allowances";
  import { VERDICT_STYLES } from "../findings/verdict-styles";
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

{#if run.frontendName}
  <span class="chip" data-tone="accent" title="It was started outside this window">{run.frontendName}</span>
{/if}
{#if weak.length > 0}
  {const lines = $derived(weak.map(({ name, state, detail }) => `${name}: ${STATE_WORDS[state]}. ${detail}`))}
  <span class="chip" data-tone="warn" title={lines.map(inert).join("\n")}>Weaker sandbox</span>
{/if}
{#if activeSandbox && !(run.report && task.kind === "vetting")}
  {const { name, sees, reaches } = $derived(activeSandbox.profile)}
  <span class="chip" data-tone="plain" title={inert(`${sees} ${reaches}`)}>{inert(name)} profile</span>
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
  <span class="chip" data-tone="warn" title={allowances.map(describe).map(inert).join("\n")}>
    {count(allowances.length, "allowance")}
  </span>
{/if}
