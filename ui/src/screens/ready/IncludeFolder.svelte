<script lang="ts">
  import Switch from "../../components/Switch.svelte";
  import type { RunDraft } from "../../state/draft.svelte";
  import { inert } from "../../text";

  let { draft, isCopy }: { draft: RunDraft; isCopy: boolean } = $props();
  const { folder } = $derived(draft.project);
  // The hint is the same whether the switch is on or off, so that the switch stays where it is.
  const hint = $derived.by(() => {
    if (isCopy) return "Your copy is not in the original's folder.";
    if (draft.project.source) return "A fetched file has no folder.";
    if (folder === null) return "Belljar never shares the folder that this file is in.";
    return `Lets it read all of ${inert(folder)}.`;
  });
</script>

<Switch
  label="Include its folder"
  {hint}
  checked={draft.includeFolder}
  disabled={isCopy || folder === null}
  onchange={(on) => draft.include(on)}
/>
