<script lang="ts">
  import FileArchive from "@lucide/svelte/icons/file-archive";
  import FolderOpen from "@lucide/svelte/icons/folder-open";
  import Logo from "../parts/Logo.svelte";
  import Spinner from "../parts/Spinner.svelte";
  import type { Desk } from "../state/desk.svelte";
  import { inert } from "../text";

  let { desk }: { desk: Desk } = $props();
  const compact = $derived(!!desk.library.history?.runs.length);
</script>

<section class={{ compact }} aria-busy={!!desk.opening}>
  <Logo size={compact ? 60 : 88} />
  {#if desk.opening}
    <h1 role="status"><Spinner size={20} /><span class="clip">Opening {inert(desk.opening.name)}</span></h1>
    <p class="muted">An archive is unpacked in a sandbox, among Belljar's own data. None of its code runs.</p>
    <div><button class="button" onclick={() => desk.close()}>Back</button></div>
  {:else}
    <h1>Drop a folder, an archive or a script here</h1>
    <p class="muted">
      Belljar runs it under glass and tells you what it went for. Nothing runs until you say so, and the
      original is never written to.
    </p>
    <div>
      <button class="button" data-tone="accent" onclick={() => desk.choose(true)}>
        <FolderOpen size={16} />Open a folder
      </button>
      <button class="button" onclick={() => desk.choose(false)}>
        <FileArchive size={16} />Open an archive or script
      </button>
    </div>
  {/if}
</section>

<style>
  section {
    display: grid;
    grid-template-columns: minmax(0, 1fr);
    justify-items: center;
    gap: 10px;
    padding: clamp(16px, 22vh - 112px, 96px) 32px;
    border: 1.5px dashed var(--line-strong);
    border-radius: 20px;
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
