<script lang="ts">
  import ScreenHeader from "../components/ScreenHeader.svelte";
  import EmptyState from "../components/EmptyState.svelte";
  import Tabs from "../components/Tabs.svelte";
  import EditorActions from "../profiles/EditorActions.svelte";
  import FormEditor from "../profiles/FormEditor.svelte";
  import ProfileEffects from "../profiles/ProfileEffects.svelte";
  import ProfileNav from "../profiles/ProfileNav.svelte";
  import TomlEditor from "../profiles/TomlEditor.svelte";
  import { VIEWS, editor } from "../state/profile-editor.svelte";
  import { inert } from "../text";

  const STATUS_LABELS = { built_in: "built in", saved: "yours", new: "not saved yet" };
  const { doc } = $derived(editor);

  function onkeydown(event: KeyboardEvent) {
    if (event.key === "Escape") editor.pendingDiscard = null;
    else if (event.ctrlKey && event.key === "s" && editor.edited) void editor.save();
  }

  function view(name: (typeof VIEWS)[number]) {
    if (name !== editor.view) editor.clearFields();
    editor.view = name;
  }
</script>

<svelte:document {onkeydown} />

<ScreenHeader
  title="Profiles"
  hint="What the code may see, reach and use."
  onback={() => editor.leave(editor.returnPoint.back)}
/>
<main data-screen="profiles">
  <div class="editor card">
    <ProfileNav />
    <div class="opened">
      {#if doc}
        <div class="head">
          <h2 class="clip">{inert(doc.name)}</h2>
          <span class="chip" data-tone={doc.standing === "new" ? "warn" : "plain"}>
            {STATUS_LABELS[doc.standing]}
          </span>
          <div class="views"><Tabs names={VIEWS} bind:chosen={() => editor.view, view} /></div>
        </div>
        {#key editor.openings}
          <div class="panes">
            {#if editor.view === "TOML"}
              <TomlEditor {doc} />
            {:else if doc.form}
              <FormEditor {doc} form={doc.form} />
            {:else}
              <EmptyState>Fix the error in the TOML to use the form again.</EmptyState>
            {/if}
            <ProfileEffects {doc} />
          </div>
        {/key}
      {:else}
        <EmptyState busy={!!editor.waiting}>{editor.waiting ?? "Pick a profile from the list."}</EmptyState>
      {/if}
      <EditorActions />
    </div>
  </div>
</main>

<style>
  main {
    display: grid;
    flex: 1;
    grid-template: minmax(0, 1fr) / minmax(0, 1400px);
    justify-content: center;
    min-height: 0;
    padding: var(--gap);
  }
  .editor {
    display: grid;
    grid-template: minmax(0, 1fr) / clamp(140px, 16%, 220px) minmax(0, 1fr);
    overflow: hidden;
  }
  .opened {
    display: flex;
    flex-direction: column;
  }
  .head {
    display: flex;
    flex: none;
    align-items: center;
    gap: 10px;
    padding: 8px 12px 8px 20px;
    border-bottom: 1px solid var(--line);
  }
  h2 {
    font-size: var(--large);
  }
  .views {
    flex: none;
    width: 170px;
    margin-left: auto;
  }
  .panes {
    display: grid;
    flex: 1;
    grid-template: minmax(0, 1fr) / minmax(0, 3fr) minmax(0, 2fr);
    min-height: 0;
  }
</style>
