<!--
  The warnings and allowances before a run. They never scroll out of sight, and grow over the room of the plan, so
  that no control moves.
-->
<script lang="ts">
  import { untrack } from "svelte";
  import Alert from "../../components/Alert.svelte";
  import type { RunDraft } from "../../state/draft.svelte";
  import { enlarged, getPaneId } from "../../state/enlarged.svelte";
  import Allowances from "./Allowances.svelte";
  import NetworkAccess from "./NetworkAccess.svelte";

  let { draft }: { draft: RunDraft } = $props();
  const pane = getPaneId();
  const warnings = $derived.by(() => {
    const { notices, results, problem } = draft.networkCheck;
    const hosts = (results ?? []).flatMap(({ hosts }) => hosts);
    return JSON.stringify([notices, hosts, problem, draft.startError, draft.project.archive_sha256]);
  });

  // Ctrl-Enter works while another pane is enlarged, so no warning may arrive behind one.
  $effect(() => {
    void warnings;
    if (untrack(() => enlarged.pane) !== pane) enlarged.pane = null;
  });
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
