<script lang="ts">
  import Switch from "../../parts/Switch.svelte";
  import type { Draft } from "../../state/draft.svelte";
  import { inert } from "../../text";

  let { draft }: { draft: Draft } = $props();
  const { folder } = $derived(draft.project);
  // The same words whether it is on or off, so that the switch stays where it is.
  const hint = $derived(
    folder === null
      ? "Its folder is one that Belljar never shares."
      : `Lets it read all of ${inert(folder)}.`,
  );
</script>

<Switch
  label="Include its folder"
  {hint}
  checked={draft.includeFolder}
  disabled={draft.project.folder === null}
  onchange={(on) => draft.include(on)}
/>
