<!-- A file's diff against the start of its run. It is read again when its row changes, the run ends, or the user asks. -->
<script lang="ts">
  import RefreshCw from "@lucide/svelte/icons/refresh-cw";
  import Alert from "../components/Alert.svelte";
  import EmptyState from "../components/EmptyState.svelte";
  import type { Change, FileDiff, Problem } from "../model";
  import DiffView from "../review/DiffView.svelte";
  import FileFacts from "../review/FileFacts.svelte";
  import { diffSinceStart } from "../shell";
  import type { Run } from "../state/run.svelte";

  /** `facts` follow the file's own. */
  let { run, change, facts }: { run: Run; change: Change; facts: [string, string | undefined][] } = $props();
  const isLive = $derived(run.phase !== "done");
  let file = $state.raw<FileDiff | null>(null);
  let problem = $state.raw<Problem | null>(null);
  let requests = 0;

  async function read() {
    const request = ++requests;
    const answer = await diffSinceStart(run.id ?? "", change.path).catch((problem: Problem) => problem);
    if (request === requests) [file, problem] = "contents" in answer ? [answer, null] : [null, answer];
  }

  $effect(() => {
    void isLive;
    void read();
  });
</script>

{#if isLive}
  <p class="now small">
    <span class="muted">This is the file as it is now. The program may still change it.</span>
    <button class="link" onclick={read}><RefreshCw size={12} />Read it again</button>
  </p>
{/if}
{#if file}
  <div class="diff"><DiffView {file} /></div>
  <FileFacts {file} more={facts} />
{:else if problem}
  <Alert {problem} tone="alert" />
{:else}
  <EmptyState busy>Reading it…</EmptyState>
{/if}

<style>
  .now {
    display: flex;
    flex-wrap: wrap;
    gap: 2px 12px;
  }
  .diff {
    overflow: hidden;
    border: 1px solid var(--line);
    border-radius: var(--radius-control);
    background: var(--card);
  }
  .diff > :global(div) {
    border-top: 0;
    background: none;
  }
  .diff:not(:has(:global(*))) {
    display: none;
  }
</style>
