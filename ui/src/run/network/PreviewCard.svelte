<!-- A port that the program listens on: first the offer, then the warning, and only then the address. -->
<script lang="ts">
  import AppWindow from "@lucide/svelte/icons/app-window";
  import ExternalLink from "@lucide/svelte/icons/external-link";
  import X from "@lucide/svelte/icons/x";
  import CopyButton from "../../components/CopyButton.svelte";
  import type { Run } from "../../state/run.svelte";
  import { inert } from "../../text";

  let { run, port }: { run: Run; port: number } = $props();
  const preview = $derived(run.record.previews.get(port));
  let warned = $state(false);

  function warn() {
    warned = true;
    run.previewPorts.show(port);
  }
</script>

<section class="card prompt" data-tone="accent" aria-label="Preview of port {port}">
  <span class="icon"><AppWindow size={16} /></span>
  <div class="stack">
    <div class="top">
      <h2>
        {preview ? `Port ${port} is forwarded until the run ends` : `The program opened port ${port}`}
      </h2>
      {#if !preview && !warned}<button class="button" onclick={warn}>Preview…</button>{/if}
      <button
        class="icon-button"
        aria-label="Hide"
        title="Hide"
        onclick={() => run.previewPorts.dismiss(port)}
      >
        <X size={16} />
      </button>
    </div>
    {#if preview}
      <code class="sheet wrap">{preview.url}</code>
      <p class="muted small">{inert(preview.warning)}</p>
      <div class="actions">
        <CopyButton text={preview.url} wide />
        <button class="button" onclick={() => run.openPreview(port)}>
          <ExternalLink size={14} />Open in browser
        </button>
      </div>
    {:else if warned}
      <p class="warning">
        Its page would run in your own browser, <strong>outside the sandbox</strong>, where Belljar can't
        watch it. It can send you to another site, taking along anything the program has read, and it sees
        whatever you type or paste into it.
      </p>
      <div class="actions">
        <button class="button" onclick={() => run.preview(port)}>Forward port {port}</button>
        <button class="button" onclick={() => (warned = false)}>Cancel</button>
      </div>
    {/if}
  </div>
</section>

<style>
  .top {
    display: flex;
    align-items: center;
    gap: 6px;
    height: 20px;
    margin-right: -6px;
  }
  h2 {
    flex: 1;
  }
  .warning {
    padding: 8px 10px;
    border-radius: var(--radius-control);
    background: var(--warn-soft);
  }
  strong {
    font-weight: var(--bold);
  }
</style>
