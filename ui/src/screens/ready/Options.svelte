<script lang="ts">
  import { describe } from "../../allowances";
  import Switch from "../../parts/Switch.svelte";
  import type { Draft } from "../../state/draft.svelte";
  import IncludeFolder from "./IncludeFolder.svelte";

  let { draft }: { draft: Draft } = $props();
  const PRETENCES = [
    ["pretend_ci", "Some code acts only on a build server."],
    ["pretend_root", "Lets an installer run to its end. There is no real privilege."],
  ] as const;
</script>

<section class="stack" aria-label="Options">
  {#if draft.project.kind === "file"}<IncludeFolder {draft} />{/if}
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
    hint="Much slower. Refused calls are shown either way."
    checked={draft.traceAll}
    onchange={(on) => (draft.traceAll = on)}
  />
</section>

<style>
  section {
    gap: 10px;
    padding-top: 16px;
    border-top: 1px solid var(--line);
  }
</style>
