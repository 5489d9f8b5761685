<!--
  Attempts on missing files. The user's own files are absent, not blocked, so a search for them would otherwise go
  unmentioned.
-->
<script lang="ts">
  import type { Run } from "../../state/run.svelte";
  import type { RevealPanel } from "../../state/list-view.svelte";
  import { count } from "../../text";
  import AttemptList from "./AttemptList.svelte";

  let { run, onreveal }: { run: Run; onreveal: RevealPanel } = $props();
  const missing = $derived(run.totals?.missing);
</script>

{#if missing?.total}
  <div class="stack">
    <h3>What it looked for and did not find</h3>
    <p class="muted">Programs often look for settings. Outside the sandbox, these may exist.</p>
    <AttemptList
      heading="{count(missing.total, 'attempt')} outside the project"
      attempts={missing.attempts}
      {run}
      onshowall={() => onreveal("files", { text: "result:missing -path:^/project/" })}
      onpick={(selected) => onreveal("files", { selected })}
    />
  </div>
{/if}
