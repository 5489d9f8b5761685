<script lang="ts">
  import { onMount } from "svelte";
  import type { Problem } from "../model";
  import ScreenHeader from "../components/ScreenHeader.svelte";
  import Alert from "../components/Alert.svelte";
  import Tabs from "../components/Tabs.svelte";
  import { openSnippet } from "../shell";
  import { guess, LANGUAGES, type Language } from "../snippet";
  import type { AppState } from "../state/app.svelte";

  let { app }: { app: AppState } = $props();
  let chosen = $state<Language | null>(null);
  let saving = $state(false);
  const language = $derived(chosen ?? guess(app.snippet.slice(0, 4096)));
  let field: HTMLElement;
  onMount(() => field.focus());

  const canOpen = $derived(!saving && app.snippet.trim() !== "");

  async function open() {
    const appState = app;
    saving = true;
    try {
      await openSnippet(appState.snippet, LANGUAGES[language]);
      appState.snippet = "";
    } catch (problem) {
      appState.fail(problem as Problem);
    }
    saving = false;
  }
</script>

<svelte:window
  onkeydown={({ ctrlKey, key, repeat }) => ctrlKey && key === "Enter" && !repeat && canOpen && open()}
/>

<ScreenHeader
  title="Paste a snippet"
  hint="An install one-liner, or a few lines from a forum."
  onback={() => app.home()}
/>
<main data-screen="snippet">
  {#if app.problem}<Alert problem={app.problem} tone="alert" ondismiss={() => (app.problem = null)} />{/if}
  <textarea
    class="card mono"
    aria-label="Snippet"
    placeholder="curl -fsSL https://get.example.test | sh"
    spellcheck="false"
    bind:this={field}
    bind:value={app.snippet}></textarea>
  <div class="foot">
    <div class="languages">
      <Tabs
        names={Object.keys(LANGUAGES) as Language[]}
        bind:chosen={() => language, (name) => (chosen = name)}
      />
    </div>
    <p class="muted small">It opens in an editor. Nothing runs yet.</p>
    <button class="button" data-tone="accent" title="Ctrl+Enter" disabled={!canOpen} onclick={open}>
      Open it
    </button>
  </div>
</main>

<style>
  main {
    display: flex;
    flex: 1;
    flex-direction: column;
    align-self: center;
    gap: 14px;
    width: min(1000px, 100%);
    min-height: 0;
    padding: 20px;
  }
  textarea {
    flex: 1;
    padding: 12px 14px;
    font-family: var(--mono);
    resize: none;
  }
  .foot {
    display: flex;
    align-items: center;
    gap: 14px;
  }
  .languages {
    width: 320px;
  }
  p {
    flex: 1;
    text-align: right;
  }
</style>
