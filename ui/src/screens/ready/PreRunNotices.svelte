<!--
  The warnings and allowances before a run. They never scroll out of sight, and grow over the room of the plan, so
  that no control moves.
-->
<script lang="ts">
  import Alert from "../../components/Alert.svelte";
  import type { RunDraft } from "../../state/draft.svelte";
  import Allowances from "./Allowances.svelte";
  import NetworkAccess from "./NetworkAccess.svelte";

  let { draft }: { draft: RunDraft } = $props();
</script>

<div class="tray stack">
  {#if draft.startError}<Alert problem={draft.startError} tone="alert" />{/if}
  <NetworkAccess {draft} />
  <Allowances {draft} />
</div>

<style>
  div {
    flex: none;
    gap: 6px;
    padding: 8px 14px;
    border-top: 1px solid var(--line);
    background: var(--sunken);
  }
  div:not(:has(:global(*))) {
    display: none;
  }
</style>
