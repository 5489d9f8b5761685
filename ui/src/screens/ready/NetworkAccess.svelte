<!-- The real hosts that a run could reach, and the warnings that go with them. -->
<script lang="ts">
  import Alert from "../../components/Alert.svelte";
  import { scrollable } from "../../components/scrollable";
  import Spinner from "../../components/Spinner.svelte";
  import type { RunDraft } from "../../state/draft.svelte";
  import { hasRealHosts } from "../../state/network-check.svelte";
  import RealHosts from "./RealHosts.svelte";

  let { draft }: { draft: RunDraft } = $props();
  const { scope, results, notices, problem } = $derived(draft.networkCheck);
  const widened = $derived(
    scope.allowances.some(({ kind }) => ["fetch", "host", "registries"].includes(kind)),
  );
  const reaching = $derived(
    scope.profiles.flatMap((name, index) => {
      const network = draft.profiles.profiles.find((profile) => profile.name === name)?.network;
      const reachable = results?.[index];
      const real = reachable?.hosts.length || (network && hasRealHosts(network)) || (widened && !reachable);
      return real ? [{ name, mode: network?.mode, reachable }] : [];
    }),
  );
</script>

{#if problem}
  <Alert {problem} tone="alert" />
  <p><button class="button" onclick={() => draft.recheckNetwork()}>Check again</button></p>
{:else if reaching.length + notices.length > 0}
  <section class="stack" aria-label="Real hosts" aria-busy={!results}>
    {#if notices.length > 0}<div class="notices stack" {@attach scrollable}>
        {#each notices as problem, index (index)}<Alert {problem} />{/each}
      </div>{/if}
    {#if !results}
      <p class="muted"><Spinner />Finding the real hosts, and looking for credentials in the project…</p>
    {:else if reaching.length > 0}
      <div class="hosts stack" {@attach scrollable}>
        {#each reaching as { name, mode, reachable } (name)}
          {#if reachable}<RealHosts
              {reachable}
              {mode}
              profileName={scope.profiles.length > 1 ? name : null}
            />{/if}
        {/each}
      </div>
    {/if}
  </section>
{/if}

<style>
  .notices {
    max-height: 22vh;
    overflow: auto;
  }
  .hosts {
    max-height: 23vh;
    overflow: auto;
  }
  section p {
    display: flex;
    align-items: center;
    gap: 10px;
    min-height: 26px;
  }
</style>
