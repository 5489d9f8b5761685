<!-- A vetting's short answer, and what an installer would leave behind. A host or a path leads to its evidence. -->
<script lang="ts">
  import MessageText from "../../components/MessageText.svelte";
  import type { ChangeGroup, ContactedHost, InstalledItem, Report } from "../../model";
  import { PASS_NAMES } from "../../record/steps";
  import type { Run } from "../../state/run.svelte";
  import { contextMenu, type ContextMenu } from "../../menus/context-menu";
  import { hostMenu } from "../../menus/run-menus";
  import { inert, number } from "../../text";
  import OverviewRow from "./OverviewRow.svelte";

  let { run, report, gaps }: { run: Run; report: Report; gaps: string[] } = $props();
  const { overview, installation, obstacle } = $derived(report);
  const { installs, enables, writes } = $derived(installation);
  const installedNames = $derived([...installs, ...enables, ...writes].map(({ name }) => name));
  /** An installation names some of the same changes. It leaves out deletions, /tmp and what other steps wrote. */
  const isInstalled = ({ path, change }: ChangeGroup) =>
    (change === "added" || change === "modified") && installedNames.includes(path.replace(/\/$/, ""));
  const noChanges = $derived(
    overview?.tool_folders.length ? "No changes but caches and installed packages" : "No changes",
  );
  const hosts = (isReal: boolean) =>
    overview?.hosts.filter(({ result }) => (result === "allowed") === isReal) ?? [];
</script>

{#snippet fact(name: string, detail: string | null, onclick?: () => void, menu?: ContextMenu)}
  <span {@attach contextMenu(() => menu ?? { text: name })}>
    {#if onclick}
      <button class="mono" {onclick}>{inert(name)}</button>
    {:else}
      <span class="mono">{inert(name)}</span>
    {/if}
    {#if detail}<span class="muted">{inert(detail)}</span>{/if}
  </span>
{/snippet}

{#snippet host({ host, result, purpose, only_in_pass }: ContactedHost)}
  {@render fact(
    host,
    result === "allowed" ? purpose : only_in_pass ? `${result}, only in a pass` : result,
    () => run.layout.reveal("network", { text: host.replace(/:\d+$/, ""), routine: true }),
    { ...hostMenu(run, host.replace(/:\d+$/, "")), text: host },
  )}
{/snippet}

{#snippet group({ path, change, count }: ChangeGroup)}
  {@render fact(path, count === 1 ? change : `${number(count)} ${change ?? "changes"}`, () =>
    run.layout.reveal("changes", { text: path }),
  )}
{/snippet}

{#snippet installed({ kind, name }: InstalledItem)}
  {@render fact(name, kind === "file" ? null : kind)}
{/snippet}

<div class="small" role="group" aria-label="In brief">
  <dl>
    {#if overview}
      <OverviewRow heading="Hosts reached" items={hosts(true)} nothing="None" item={host} />
      <OverviewRow heading="Hosts tried" items={hosts(false)} item={host} />
      <OverviewRow heading="Install scripts" items={overview.install_scripts} nothing="None seen">
        {#snippet item(ran)}{@render fact(ran.package, ran.scripts.join(", "))}{/snippet}
      </OverviewRow>
      <OverviewRow
        heading="Outside project"
        items={overview.outside_changes.filter((changes) => !isInstalled(changes))}
        nothing={installedNames.length > 0 ? "" : noChanges}
        item={group}
      />
    {/if}
    <OverviewRow heading="Would install" items={installs} first={6} item={installed} />
    <OverviewRow heading="Would enable" items={enables} first={6} item={installed} />
    <OverviewRow heading="Would write" items={writes} item={installed} />
    {#if overview}
      <OverviewRow
        heading="Passes"
        items={run.record.steps.passGroups}
        nothing={report.quick ? "Left out, as asked" : ""}
      >
        {#snippet item({ kind, labels })}<span>
            {PASS_NAMES[kind]} <span class="muted">({labels.length})</span>
          </span>{/snippet}
      </OverviewRow>
      <OverviewRow
        heading="Not looked at"
        items={gaps}
        first={2}
        nothing="{obstacle ? 'The above, and what' : 'What'} it does with other input, or later"
      >
        {#snippet item(text)}<p><MessageText {text} /></p>{/snippet}
      </OverviewRow>
    {/if}
  </dl>
</div>

<style>
  div {
    padding: 12px 18px;
    border-bottom: 1px solid var(--line);
  }
  dl {
    display: grid;
    grid-template-columns: max-content minmax(0, 1fr);
    align-items: baseline;
    gap: 6px 16px;
  }
  .mono {
    font-size: inherit;
    font-weight: var(--medium);
  }
  button {
    display: inline;
    text-align: left;
    overflow-wrap: anywhere;
  }
  button:hover {
    color: var(--accent);
    text-decoration: underline;
  }
  p {
    flex-basis: 100%;
  }
</style>
