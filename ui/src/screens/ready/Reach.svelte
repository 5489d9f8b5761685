<!-- What a run could really reach, and the warnings that go with it. -->
<script lang="ts">
  import Note from "../../parts/Note.svelte";
  import { scrollable } from "../../parts/scrollable";
  import Spinner from "../../parts/Spinner.svelte";
  import type { Draft } from "../../state/draft.svelte";
  import { hasRealHosts } from "../../state/foresight.svelte";
  import RealHosts from "./RealHosts.svelte";

  let { draft }: { draft: Draft } = $props();
  const { scope, outlooks, notices, problem } = $derived(draft.foresight);
  const widened = $derived(
    scope.allowances.some(({ kind }) => ["fetch", "host", "registries"].includes(kind)),
  );
  const reaching = $derived(
    scope.profiles.flatMap((name, index) => {
      const network = draft.profiles.profiles.find((profile) => profile.name === name)?.network;
      const outlook = outlooks?.[index];
      const real = outlook?.hosts.length || (network && hasRealHosts(network)) || (widened && !outlook);
      return real ? [{ name, mode: network?.mode, outlook }] : [];
    }),
  );
</script>

{#if problem}
  <Note {problem} tone="alert" />
  <p><button class="button" onclick={() => draft.foresee()}>Check again</button></p>
{:else if reaching.length + notices.length > 0}
  <section class="stack" aria-label="Real hosts" aria-busy={!outlooks}>
    {#if notices.length > 0}<div class="notices stack" {@attach scrollable}>
        {#each notices as problem, index (index)}<Note {problem} />{/each}
      </div>{/if}
    {#if !outlooks}
      <p class="muted"><Spinner />Finding the real hosts, and looking for credentials in the project…</p>
    {:else if reaching.length > 0}
      <div class="hosts stack" {@attach scrollable}>
        {#each reaching as { name, mode, outlook } (name)}
          {#if outlook}<RealHosts {outlook} {mode} under={scope.profiles.length > 1 ? name : null} />{/if}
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
    max-height: 21vh;
    overflow: auto;
  }
  section p {
    display: flex;
    align-items: center;
    gap: 10px;
    min-height: 26px;
  }
</style>
