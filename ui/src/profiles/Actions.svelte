<!-- The editor's buttons, and the questions that come before anything is lost. -->
<script lang="ts">
  import Copy from "@lucide/svelte/icons/copy";
  import FileOutput from "@lucide/svelte/icons/file-output";
  import Trash from "@lucide/svelte/icons/trash-2";
  import Note from "../parts/Note.svelte";
  import { workshop } from "../state/workshop.svelte";
  import { inert } from "../text";

  const { sheet, refusal, leaving, edited, origin } = $derived(workshop);
  let deleting = $state<string | null>(null);
  const focus = (button: HTMLElement) => button.focus();

  function remove(name: string) {
    deleting = null;
    void workshop.remove(name);
  }

  function discard() {
    const go = leaving;
    workshop.leaving = null;
    go?.();
  }
</script>

{#if refusal}
  <div class="refusal">
    <Note problem={refusal} tone="alert" ondismiss={() => (workshop.refusal = null)}>
      {#if refusal.code === "changed_on_disk"}
        <p class="choices">
          <button class="button" onclick={workshop.revert}>Load the file's version</button>
          <button class="button" onclick={() => workshop.save(true)}>Overwrite it with mine</button>
        </p>
      {/if}
    </Note>
  </div>
{/if}
{#if leaving}
  <div class="bar" data-tone="warn" role="alert">
    <p class="question clip">This profile has changes that are not saved.</p>
    <button class="button" onclick={discard}>Discard them</button>
    <button class="button" data-tone="accent" onclick={() => (workshop.leaving = null)} {@attach focus}>
      Keep editing
    </button>
  </div>
{:else if sheet && deleting === sheet.name}
  <div class="bar" data-tone="alert" role="alert">
    <p class="question clip">Delete {inert(sheet.name)} for good?</p>
    <button class="button" data-tone="alert" onclick={() => remove(sheet.name)}>Delete the profile</button>
    <button class="button" onclick={() => (deleting = null)} {@attach focus}>Cancel</button>
  </div>
{:else if sheet}
  {const isBuiltIn = $derived(sheet.standing === "built_in")}
  <div class="bar">
    {#if sheet.standing === "saved"}
      <button class="button" onclick={workshop.duplicate}><Copy size={16} />Duplicate</button>
    {/if}
    <button class="button" disabled={!sheet.form} onclick={workshop.export}>
      <FileOutput size={16} />Export…
    </button>
    {#if sheet.standing === "saved"}
      <button
        class="icon-button"
        aria-label="Delete this profile"
        title="Delete"
        onclick={() => (deleting = sheet.name)}
      >
        <Trash size={16} />
      </button>
    {/if}
    <p class="status muted small clip" role="status" title={inert(workshop.done)}>
      {inert(workshop.done) || (isBuiltIn ? "A built-in profile stays as it is." : "")}
    </p>
    {#if edited}
      <button class="button" onclick={workshop.revert}>
        {sheet.standing === "new" ? "Discard" : "Revert"}
      </button>
    {:else if origin.use && sheet.form}
      <button class="button" onclick={() => origin.use?.take(sheet.name)}>{origin.use.label}</button>
    {/if}
    <!-- One button, which is never disabled, so that the keyboard's place survives pressing it. -->
    <button
      class="button main"
      data-tone="accent"
      aria-disabled={!isBuiltIn && !(edited && sheet.form)}
      title={isBuiltIn ? undefined : "Ctrl+S"}
      onclick={() => (isBuiltIn ? workshop.duplicate() : edited && workshop.save())}
    >
      {#if isBuiltIn}<Copy size={16} />Duplicate to edit{:else}Save{/if}
    </button>
  </div>
{/if}

<style>
  .bar,
  .choices {
    display: flex;
    flex: none;
    align-items: center;
    gap: 8px;
  }
  .bar {
    padding: 11px 12px 11px 20px;
    border-top: 1px solid var(--line);
    white-space: nowrap;
  }
  .bar[data-tone] {
    background: var(--tone-soft);
  }
  .question {
    flex: 1;
    font-weight: var(--bold);
  }
  .status {
    flex: 1;
    text-align: right;
  }
  .main {
    justify-content: center;
    min-width: 88px;
  }
  .refusal {
    padding: 10px 12px;
    border-top: 1px solid var(--line);
  }
  .choices {
    margin-top: 8px;
  }
</style>
