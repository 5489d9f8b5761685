<script lang="ts">
  import Switch from "../../parts/Switch.svelte";
  import type { Draft } from "../../state/draft.svelte";
  import { inert } from "../../text";

  let { draft }: { draft: Draft } = $props();
  const hint = $derived.by(() => {
    const { folder } = draft.project;
    if (folder === null) return "The script goes in alone: its folder is one that Belljar never shares.";
    return draft.includeFolder
      ? `The script can read everything in ${inert(folder)}.`
      : `The script goes in alone. Turn this on if it needs the other files in ${inert(folder)}.`;
  });
</script>

<Switch
  label="Include its folder"
  {hint}
  checked={draft.includeFolder}
  disabled={draft.project.folder === null}
  onchange={(on) => draft.include(on)}
/>
