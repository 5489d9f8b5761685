<!-- The summary's network section, which keeps real and faked traffic apart. -->
<script lang="ts">
  import type { AttemptResult, Report } from "../../model";
  import { hasRealHosts } from "../../state/network-check.svelte";
  import type { Run } from "../../state/run.svelte";
  import type { RevealPanel } from "../../state/list-view.svelte";
  import { count, inert } from "../../text";
  import HostList from "./HostList.svelte";

  let { run, report, onreveal }: { run: Run; report: Report; onreveal: RevealPanel } = $props();
  /** A report that lists this many hosts adds only real ones. */
  const MAX_LISTED = 1000;
  const having = (result: AttemptResult) => report.hosts.filter((use) => use.result === result);
  const real = $derived(having("allowed"));
  const faked = $derived(having("faked"));
  const names = $derived(run.totals?.only_looked_up ?? 0);
  const unanswered = $derived(run.record.questions.settled.filter(({ by_user }) => !by_user).length);
</script>

<div class="stack" role="group" aria-label="What left this machine">
  <h3>What left this machine</h3>
  {#if real.length > 0}
    <HostList {run} uses={real} {onreveal} />
    <p class="muted small">The sizes leave out URLs and headers, which can carry data too.</p>
  {:else if [report, ...run.record.steps.begun].some(({ profile }) => hasRealHosts(profile.network))}
    <p>No request went to a real host. <span class="muted">Allowed names may have been looked up.</span></p>
  {:else if report.previews.length === 0}
    <p>Nothing. <span class="muted">This run could reach no real host.</span></p>
  {:else}
    <p>Nothing from the sandbox itself.</p>
  {/if}
  {#each report.previews as { port, url } (port)}
    <p>
      You forwarded port {port} to your browser, at <code class="wrap">{inert(url)}</code>.
      <span class="muted">Belljar did not see what the page did there. The address no longer works.</span>
    </p>
  {/each}
  {#if unanswered > 0}<p class="muted">
      {count(unanswered, "question")} got no answer. That counts as Deny.
    </p>{/if}
</div>
{#if faked.length > 0 || names > 0}
  <div class="stack" role="group" aria-label="What was faked">
    <h3>What was faked</h3>
    {#if faked.length > 0}
      <p class="muted">
        Belljar answered in place of these hosts. Outside the sandbox, the code would really send this.
      </p>
      <HostList {run} uses={faked} partial={report.hosts.length >= MAX_LISTED} {onreveal} />
    {/if}
    {#if names > 0}
      <p>
        <button class="link" onclick={() => onreveal("network", { text: "lookup" })}>
          {count(names, "name was", "names were")} only looked up
        </button>
      </p>
    {/if}
  </div>
{/if}
