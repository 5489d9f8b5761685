<!-- The input's hash, and the hosts, URLs and hashes that the run turned up. -->
<script lang="ts">
  import type { ContextMenu } from "../../menus/context-menu";
  import { hostMenu } from "../../menus/run-menus";
  import type { Report } from "../../model";
  import { indicatorGroups } from "../../record/code";
  import type { Run } from "../../state/run.svelte";
  import IndicatorGroup from "./IndicatorGroup.svelte";

  let { run, report }: { run: Run; report: Report } = $props();
  const { input_sha256: hash, input_kind: kind, source } = $derived(report);
  const HINTS = {
    file: "The same as sha256sum gives.",
    archive: "The same as sha256sum gives.",
    folder: "Belljar's own hash of its names, execute bits and contents.",
  };
  const groups = $derived(
    indicatorGroups(report.indicators.filter(({ kind, value }) => kind !== "sha256" || value !== hash)),
  );

  function menuOf(text: string): ContextMenu {
    if (report.indicators.some(({ kind, value }) => kind === "host" && value === text))
      return { ...hostMenu(run, text), text };
    const file = report.dropped_files.find(({ sha256 }) => sha256 === text);
    return { text, items: file ? [{ label: "Show the source", run: () => run.showSource(file) }] : [] };
  }
</script>

<div class="stack" role="group" aria-label="Hosts and hashes">
  <h3>Hosts and hashes</h3>
  {#if groups.length > 0}
    <p class="muted">To look up or block. Being listed is no sign of harm.</p>
  {/if}
  {#if hash}
    <IndicatorGroup
      heading="SHA-256 of the {kind ?? 'input'}"
      values={[hash]}
      hint={kind ? HINTS[kind] : ""}
    />
  {:else}
    <p class="muted">
      The input has no hash. It was too large, changed during the run, or was not read to its end.
    </p>
  {/if}
  {#if source?.commit}<IndicatorGroup heading="Commit" values={[source.commit]} />{/if}
  {#each groups as [heading, values] (heading)}<IndicatorGroup {heading} {values} {menuOf} />{/each}
</div>
