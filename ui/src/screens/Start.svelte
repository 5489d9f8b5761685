<script lang="ts">
  import FileCode from "@lucide/svelte/icons/file-code";
  import FolderOpen from "@lucide/svelte/icons/folder-open";
  import Logo from "../parts/Logo.svelte";
  import Note from "../parts/Note.svelte";
  import type { Desk } from "../state/desk.svelte";
  import Health from "./Health.svelte";

  let { desk }: { desk: Desk } = $props();
</script>

<main data-screen="start">
  <div class="middle stack">
    {#if desk.problem}<Note
        problem={desk.problem}
        tone="alert"
        ondismiss={() => (desk.problem = null)}
      />{/if}
    <section>
      <Logo size={104} />
      <h1>Drop a folder or a script here</h1>
      <p class="muted">
        Belljar runs it under glass and shows what it prints, changes and reaches for. Nothing runs until you
        press Run, and the original is never written to.
      </p>
      <div class="buttons">
        <button class="button" data-tone="accent" onclick={() => desk.choose(true)}>
          <FolderOpen size={16} />Open a folder
        </button>
        <button class="button" onclick={() => desk.choose(false)}><FileCode size={16} />Open a script</button>
      </div>
    </section>
    <Health diagnosis={desk.diagnosis} onretry={() => desk.diagnose()} />
  </div>
</main>

<style>
  main {
    display: flex;
    flex: 1;
    padding: 28px;
    overflow: auto;
  }
  .middle {
    width: min(820px, 100%);
    margin: auto;
    gap: 18px;
  }
  section {
    display: grid;
    justify-items: center;
    gap: 12px;
    padding: clamp(24px, 10vh, 96px) 32px;
    border: 1.5px dashed var(--line-strong);
    border-radius: 20px;
    background: var(--card);
    text-align: center;
  }
  h1 {
    margin-top: 8px;
  }
  p {
    max-width: 470px;
  }
  .buttons {
    display: flex;
    gap: 10px;
    margin-top: 12px;
  }
</style>
