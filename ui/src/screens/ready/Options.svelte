<script lang="ts">
  import { describe } from "../../allowances";
  import Switch from "../../parts/Switch.svelte";
  import type { Draft } from "../../state/draft.svelte";
  import IncludeFolder from "./IncludeFolder.svelte";

  let { draft }: { draft: Draft } = $props();
  const PRETENCES = [
    ["pretend_ci", "Some code acts only on a build server."],
    ["pretend_root", "For installers. There is no real privilege."],
  ] as const;
</script>

<section aria-label="Options">
  {#each PRETENCES as [kind, hint] (kind)}
    <Switch
      label={describe({ kind })}
      {hint}
      checked={draft.allowances.some((allowance) => allowance.kind === kind)}
      onchange={(on) => draft.allow({ kind }, on)}
    />
  {/each}
  <Switch
    label="Trace every system call"
    hint="Much slower. Refused ones always show."
    checked={draft.traceAll}
    onchange={(on) => (draft.traceAll = on)}
  />
  {#if draft.project.kind === "file"}<IncludeFolder {draft} />{/if}
</section>

<style>
  section {
    display: grid;
    flex: none;
    grid-template-columns: repeat(auto-fit, minmax(200px, 1fr));
    align-items: start;
    gap: 8px 16px;
    padding: 12px 20px;
    border-top: 1px solid var(--line);
    background: var(--card);
  }
  /* Where room is short, the hints are left to the tooltips. */
  @media (max-height: 700px) {
    section :global(.hint) {
      display: none;
    }
  }
  @container (max-width: 470px) {
    section :global(.hint) {
      display: none;
    }
  }
</style>
