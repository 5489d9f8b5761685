<script lang="ts">
  import CornerDownRight from "@lucide/svelte/icons/corner-down-right";
  import type { RunSummary } from "../model";
  import MessageText from "../components/MessageText.svelte";
  import { scrollable } from "../components/scrollable";
  import type { AppState } from "../state/app.svelte";
  import CopyableText from "../components/CopyableText.svelte";
  import { contextMenu } from "../menus/context-menu";
  import RunActions from "./RunActions.svelte";
  import RunFacts from "./RunFacts.svelte";
  import RunName from "./RunName.svelte";

  let { app, run }: { app: AppState; run: RunSummary } = $props();
  const { history, search } = $derived(app.storedRuns);
  const orphaned = $derived(!search && !history?.runs.some(({ id }) => id === run.from));
</script>

<div class="scroll" {@attach scrollable}>
  <RunFacts {run} />
  <div class="more stack">
    {#if run.from && orphaned}
      <p class="muted">It went on from a run that has been deleted, <code>{run.from}</code>.</p>
    {:else if run.from}
      <p>
        <button class="link" onclick={() => app.browse(run.from)}>
          <CornerDownRight size={14} />Went on from <RunName id={run.from} />
        </button>
      </p>
    {/if}
    {#if run.findings.length > 0}
      <h3>Its worst findings</h3>
      <ul class="stack">
        {#each run.findings as text, index (index)}<li class="wrap" {@attach contextMenu(() => ({ text }))}>
            <MessageText {text} />
          </li>{/each}
      </ul>
    {/if}
    {#if run.hosts.length > 0}
      <h3>First hosts it tried</h3>
      <ul class="mono">
        {#each run.hosts as host, index (index)}<li><CopyableText text={host} name={host} /></li>{/each}
      </ul>
    {/if}
  </div>
</div>
{#if run.outcome}<RunActions {app} {run} />{/if}

<style>
  .scroll {
    flex: 1;
    overflow: auto;
  }
  .more {
    padding: 0 18px 18px;
  }
  h3 {
    margin-top: 8px;
  }
  .stack > li {
    padding-left: 10px;
    border-left: 2px solid var(--line-strong);
  }
</style>
