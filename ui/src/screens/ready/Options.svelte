<!-- The switches. Those for experts are folded away, and the fold names any that was changed. -->
<script lang="ts">
  import { describe } from "../../allowances";
  import Switch from "../../components/Switch.svelte";
  import type { Script } from "../../script/script.svelte";
  import type { RunDraft } from "../../state/draft.svelte";
  import IncludeFolder from "./IncludeFolder.svelte";

  let { draft, script }: { draft: RunDraft; script?: Script | null } = $props();
  const PRETEND_OPTIONS = [
    ["pretend_ci", "Some code acts only on a build server."],
    ["pretend_root", "For installers. No real privilege."],
  ] as const;
  /** Pretending is listed among the allowances. */
  const changed = $derived(
    [
      draft.vetting && draft.quick && "the code is not set off",
      draft.traceAll && "every call is traced",
    ].filter(Boolean),
  );
</script>

<section class="stack" aria-label="Options">
  {#if draft.project.kind === "file" && (!script || script.isCopy)}<IncludeFolder
      {draft}
      isCopy={!!script}
    />{/if}
  <details>
    <summary class="small clip"><strong>Expert options</strong> <span>{changed.join(", ")}</span></summary>
    <div class="stack">
      {#if draft.vetting}
        <Switch
          label="Set the code off"
          hint="Also uses it, and tries other dates and systems."
          checked={!draft.quick}
          onchange={(on) => (draft.quick = !on)}
        />
      {/if}
      {#each PRETEND_OPTIONS as [kind, hint] (kind)}
        <Switch
          label={describe({ kind })}
          {hint}
          checked={draft.allowances.some((allowance) => allowance.kind === kind)}
          onchange={(on) => draft.allow({ kind }, on)}
        />
      {/each}
      <Switch
        label="Trace every system call"
        hint="Much slower. Refused calls are always shown."
        checked={draft.traceAll}
        onchange={(on) => (draft.traceAll = on)}
      />
    </div>
  </details>
</section>

<style>
  section {
    flex: none;
    gap: 6px;
    padding: 8px 14px 0;
    border-top: 1px solid var(--line);
  }
  /* The switches open upward, so that the fold stays under the pointer. */
  details {
    position: relative;
  }
  details[open] {
    padding-bottom: 26px;
  }
  summary {
    line-height: 24px;
    white-space: nowrap;
  }
  [open] summary {
    position: absolute;
    inset: auto 0 0;
  }
  strong {
    color: var(--muted);
    font-weight: var(--medium);
  }
  span {
    margin-left: 4px;
    color: var(--warn);
  }
  div {
    gap: 4px;
  }
</style>
