<!-- The user's own files are absent, not blocked, so a search for them would otherwise go unmentioned. -->
<script lang="ts">
  import type { Run } from "../../state/run.svelte";
  import type { Reveal } from "../../state/view.svelte";
  import { count } from "../../text";
  import Evidence from "./Evidence.svelte";

  let { run, onreveal }: { run: Run; onreveal: Reveal } = $props();
  const home = $derived(run.info?.home ?? "");
  const missing = $derived(run.account?.missing);
</script>

{#if missing?.total}
  <div class="stack">
    <h3>What it looked for and did not find</h3>
    <p class="muted">Programs often look for settings. Outside the sandbox, these may exist.</p>
    <Evidence
      heading="{count(missing.total, 'attempt')} outside the project"
      attempts={missing.attempts}
      {home}
      onall={() => onreveal("files", { text: "result:missing -path:^/project/" })}
      onone={(selected) => onreveal("files", { selected })}
    />
  </div>
{/if}
