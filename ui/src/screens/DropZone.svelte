<script lang="ts">
  import ClipboardPaste from "@lucide/svelte/icons/clipboard-paste";
  import FileArchive from "@lucide/svelte/icons/file-archive";
  import FolderOpen from "@lucide/svelte/icons/folder-open";
  import Logo from "../components/Logo.svelte";
  import type { AppState } from "../state/app.svelte";
  import SourceField from "./SourceField.svelte";

  let { app, compact }: { app: AppState; compact: boolean } = $props();
</script>

<section class={{ compact }}>
  <Logo size={compact ? 60 : 88} />
  <h1>Drop a folder, an archive or a script here</h1>
  <p class="muted">
    Belljar runs a copy in a sandbox, apart from your own files, and tells you what it tried to do. Nothing
    runs until you say so.
  </p>
  <div>
    <button class="button" data-tone="accent" onclick={() => app.choose(true)}>
      <FolderOpen size={16} />Open a folder
    </button>
    <button class="button" onclick={() => app.choose(false)}>
      <FileArchive size={16} />Open an archive or script
    </button>
    <button class="button" onclick={() => app.go("snippet")}>
      <ClipboardPaste size={16} />Paste a snippet
    </button>
  </div>
  <SourceField {app} />
</section>

<style>
  section {
    display: grid;
    grid-template-columns: minmax(0, 1fr);
    justify-items: center;
    gap: 10px;
    padding: clamp(16px, 22vh - 144px, 96px) 32px;
    border: 1.5px dashed var(--line-strong);
    border-radius: var(--radius);
    background: var(--card);
    text-align: center;
  }
  .compact {
    padding-block: clamp(14px, 22vh - 160px, 72px);
  }
  h1,
  div {
    display: flex;
    align-items: center;
    gap: 10px;
    max-width: 100%;
    margin-top: 6px;
  }
  p {
    max-width: 440px;
  }
</style>
