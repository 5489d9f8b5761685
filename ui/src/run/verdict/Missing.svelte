<!-- The user's own files are absent, not blocked, so a search for them would otherwise go unmentioned. -->
<script lang="ts">
  import { shorten, subject } from "../../record/describe";
  import type { Run } from "../../state/run.svelte";
  import type { Reveal } from "../../state/view.svelte";
  import { count } from "../../text";
  import Evidence from "./Evidence.svelte";

  let { run, onreveal }: { run: Run; onreveal: Reveal } = $props();
  const home = $derived(run.info?.home ?? "");
  const inHome = (path: string) => /^(~|\/home|\/root)\//.test(shorten(path, home));
  const attempts = $derived(
    run.record.files
      .select({ text: "", routine: false, notableOnly: false })
      .filter(({ event }) => event.result === "missing" && !subject(event).startsWith("/project/"))
      .sort((a, b) => +inHome(subject(b.event)) - +inHome(subject(a.event))),
  );
  const paths = $derived(new Set(attempts.map(({ event }) => subject(event))).size);
</script>

{#if paths > 0}
  <div class="stack">
    <h3>What it looked for and did not find</h3>
    <p class="muted">Programs often look for settings. Outside the sandbox, these may exist.</p>
    <Evidence
      heading="{count(paths, 'path')} outside the project"
      {attempts}
      {home}
      onall={() => onreveal("files", { text: "missing" })}
      onone={(selected) => onreveal("files", { selected })}
    />
  </div>
{/if}
