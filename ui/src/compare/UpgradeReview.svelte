<!-- How the second run's code differs from the first's. -->
<script lang="ts">
  import ShowMoreList from "../components/ShowMoreList.svelte";
  import SourceText from "../components/SourceText.svelte";
  import SourceLink from "../findings/SourceLink.svelte";
  import type { ChangeDetail, Upgrade } from "../model";
  import { phraseOf } from "../record/code";
  import { describeDependency, groupFiles, ownerName, scriptRemark } from "../record/upgrade";
  import { contextMenu } from "../menus/context-menu";
  import { count, inert } from "../text";
  import ChangedFile from "./ChangedFile.svelte";
  import UpgradeCard from "./UpgradeCard.svelte";

  let { upgrade, pair }: { upgrade: Upgrade; pair: [string, string] } = $props();
  const { files, dependencies, install_scripts, capabilities } = $derived(upgrade);
  const [listed, folded] = $derived(groupFiles(files));
  const LABELS = { added: "added", removed: "removed", version: "changed", content: "changed" };
</script>

{#snippet fileList(items: ChangeDetail[])}
  <ShowMoreList {items} first={8}>
    {#snippet row(detail)}<ChangedFile {pair} {detail} />{/snippet}
  </ShowMoreList>
{/snippet}

<UpgradeCard title="Source" changed={files.length} same={upgrade.same_files}>
  {@render fileList(listed)}
  {#each folded as [folder, items] (folder)}
    <details>
      <summary class="small">{count(items.length, "file")} in <code>{inert(folder)}/</code></summary>
      {@render fileList(items)}
    </details>
  {/each}
</UpgradeCard>
<UpgradeCard title="Dependencies" changed={dependencies.length} same={upgrade.same_dependencies}>
  <ShowMoreList items={dependencies} first={8}>
    {#snippet row(dependency)}
      <p class="wrap" {@attach contextMenu(() => ({ text: describeDependency(dependency) }))}>
        <b>{LABELS[dependency.change]}</b>{inert(describeDependency(dependency))}
      </p>
    {/snippet}
  </ShowMoreList>
</UpgradeCard>
<UpgradeCard title="Install scripts" changed={install_scripts.length}>
  <ShowMoreList items={install_scripts} first={8}>
    {#snippet row(script)}
      <p
        class="wrap"
        {@attach contextMenu(() => ({ text: script.script, lines: true, label: "Copy script" }))}
      >
        <b>{script.change}</b>{inert(ownerName(script.package))}:
        <code><SourceText text={script.script} /></code>
        <span class="muted small">{inert(scriptRemark(script))}</span>
      </p>
    {/snippet}
  </ShowMoreList>
</UpgradeCard>
<UpgradeCard title="New capabilities" changed={capabilities.length}>
  <ShowMoreList items={capabilities} first={8}>
    {#snippet row({ package: owner, capability, did, place })}
      <p class="wrap">
        <b>{did ? "did" : "can"}</b>{inert(ownerName(owner))}: {phraseOf(capability).toLowerCase()}
        {#if place}with <code><SourceText text={place.what} /></code>{/if}
      </p>
      {#if place}<SourceLink subject={{ run: pair[1] }} at={{ ...place, package: owner ?? undefined }} />{/if}
    {/snippet}
  </ShowMoreList>
</UpgradeCard>

<style>
  b {
    display: inline-block;
    width: 82px;
    font-size: var(--small);
    font-weight: var(--medium);
  }
</style>
