<!-- What a run could really reach, and the warnings that go with it. It sits by Run, where no scrolling hides it. -->
<script lang="ts">
  import Globe from "@lucide/svelte/icons/globe";
  import LoaderCircle from "@lucide/svelte/icons/loader-circle";
  import Note from "../parts/Note.svelte";
  import type { Draft } from "../state/draft.svelte";
  import { hasRealHosts } from "../state/foresight.svelte";
  import { inert } from "../text";

  let { draft }: { draft: Draft } = $props();
  const { outlook, problem } = $derived(draft.foresight);
  const network = $derived(draft.profiles.profiles.find(({ name }) => name === draft.profile)?.network);
  const real = $derived((network && hasRealHosts(network)) || !!outlook?.hosts.length);
  // Only so much fits without scrolling, so the warning that matters most goes first.
  const notices = $derived(
    [...(outlook?.notices ?? [])].sort((a, b) => +(b.code === "credentials") - +(a.code === "credentials")),
  );
  const others = $derived.by(() => {
    const every = outlook?.hosts.length ? "every other host" : "every host";
    if (network?.mode === "ask") return `You are asked about ${every}.`;
    const fate = network?.mode === "fake" ? "fakes" : "blocks";
    const unsure = notices.some(({ code }) => code === "registry");
    return `Belljar ${fate} ${every}${unsure ? ", but asks about what looks like a download" : ""}.`;
  });
</script>

{#if problem}
  <Note {problem} tone="alert" />
  <p><button class="button" onclick={() => draft.foresee()}>Check again</button></p>
{:else if real || notices.length > 0}
  <section class="stack" aria-label="Real hosts" aria-busy={!outlook}>
    {#if notices.length > 0}<div class="notices stack">
        {#each notices as problem, index (index)}<Note {problem} />{/each}
      </div>{/if}
    <div class="hosts">
      <span class="icon">
        {#if outlook}<Globe size={16} />{:else}<LoaderCircle size={16} />{/if}
      </span>
      {#if !outlook}
        <p class="muted">Finding the real hosts, and looking for credentials in the project…</p>
      {:else if outlook.hosts.length === 0}
        <h2>No host is real without your consent</h2>
      {:else}
        <h2>This run can really reach</h2>
        {#each outlook.hosts as { host, purpose }, index (index)}
          <span class="host small"><code class="wrap">{inert(host)}</code> {inert(purpose)}</span>
        {/each}
      {/if}
      {#if outlook}<p class="muted">{others}</p>{/if}
    </div>
  </section>
{/if}

<style>
  section {
    margin-bottom: 4px;
    padding-bottom: 12px;
    border-bottom: 1px solid var(--line);
  }
  .notices {
    max-height: 26vh;
    overflow: auto;
  }
  .hosts {
    max-height: 16vh;
    overflow: auto;
    display: flex;
    flex-wrap: wrap;
    align-items: center;
    gap: 6px 10px;
    min-height: 26px;
    padding-left: 12px;
  }
  .icon {
    display: flex;
    color: var(--accent);
  }
  [aria-busy="true"] .icon {
    animation: turn 1.2s steps(12) infinite;
  }
  .host {
    padding: 3px 9px;
    border-radius: 7px;
    background: var(--accent-soft);
    color: var(--muted);
  }
  code {
    margin-right: 3px;
    color: var(--ink);
  }
  @keyframes turn {
    to {
      rotate: 1turn;
    }
  }
</style>
