<!-- Code that runs without being asked for, grouped by what sets it off. -->
<script lang="ts">
  import Download from "@lucide/svelte/icons/download";
  import FolderOpen from "@lucide/svelte/icons/folder-open";
  import GitBranch from "@lucide/svelte/icons/git-branch";
  import Hammer from "@lucide/svelte/icons/hammer";
  import Play from "@lucide/svelte/icons/play";
  import type { EntryPoint, RunSubject } from "../model";
  import SourceText from "../components/SourceText.svelte";
  import ShowMoreList from "../components/ShowMoreList.svelte";
  import MessageText from "../components/MessageText.svelte";
  import { scrollable } from "../components/scrollable";
  import { contextMenu } from "../menus/context-menu";
  import { number } from "../text";
  import SourceLink from "./SourceLink.svelte";

  let { entries, subject }: { entries: EntryPoint[]; subject: RunSubject } = $props();
  const TRIGGERS = [
    ["open", "When you open it", FolderOpen],
    ["git", "When you use git", GitBranch],
    ["install", "When you install it", Download],
    ["build", "When you build or test it", Hammer],
    ["start", "When you start it", Play],
  ] as const;
</script>

{#each TRIGGERS as [trigger, title, Icon] (trigger)}
  {const group = $derived(entries.filter((entry) => entry.trigger === trigger))}
  {#if group.length > 0}
    <div class="group" role="group" aria-label={title}>
      <h3 class="small"><Icon size={14} />{title}<span class="muted">{number(group.length)}</span></h3>
      <ShowMoreList items={group} first={5}>
        {#snippet row(entry)}
          <div
            class="entry stack"
            {@attach contextMenu(() => ({ text: entry.command, lines: true, label: "Copy command" }))}
          >
            <code {@attach scrollable} class="wrap"><SourceText text={entry.command} /></code>
            <p class="muted small wrap"><MessageText text={entry.when} /></p>
            <SourceLink {subject} at={entry} />
          </div>
        {/snippet}
      </ShowMoreList>
    </div>
  {/if}
{/each}

<style>
  .group {
    overflow: hidden;
    border: 1px solid var(--line);
    border-radius: var(--radius-control);
    background: var(--card);
  }
  h3 {
    display: flex;
    align-items: center;
    gap: 6px;
    height: 30px;
    padding: 0 12px;
    background: var(--sunken);
  }
  h3 :global(svg) {
    color: var(--accent);
  }
  h3 span {
    font-weight: 400;
  }
  .entry,
  .group > :global(p) {
    gap: 4px;
    padding: 9px 12px;
    border-top: 1px solid var(--line);
  }
  code {
    max-height: 110px;
    overflow: auto;
    font-size: var(--small);
    font-weight: var(--medium);
  }
</style>
