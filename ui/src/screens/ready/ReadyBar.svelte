<script lang="ts">
  import CloseButton from "../../components/CloseButton.svelte";
  import { pin } from "../../fetched";
  import { isSnippet } from "../../snippet";
  import type { AppState } from "../../state/app.svelte";
  import type { RunDraft } from "../../state/draft.svelte";
  import { inert } from "../../text";

  let { app, draft }: { app: AppState; draft: RunDraft } = $props();
  const { name, path, source } = $derived(draft.project);
</script>

<header>
  <CloseButton onclick={() => app.close()} />
  <div>
    <h1 class="clip">{inert(name)}</h1>
    <p class="mono muted clip" title={inert(path)}>
      {isSnippet(path) ? "Kept in Belljar's own folder" : inert(path)}
    </p>
    {#if source}<p class="mono muted clip" title={inert(source.url ?? "")}>{inert(pin(source))}</p>{/if}
  </div>
  <span class="chip" data-tone="accent">
    {draft.hasRun || draft.parentRun ? "Nothing is running" : "Nothing has run yet"}
  </span>
</header>

<style>
  header {
    display: flex;
    align-items: center;
    gap: 10px;
    padding: 6px var(--gap);
    border-bottom: 1px solid var(--line);
    background: var(--card);
  }
  div {
    flex: 1;
    min-width: 0;
  }
  h1 {
    font-size: var(--large);
  }
  .chip {
    padding: 3px 11px;
    font-size: var(--body);
  }
</style>
