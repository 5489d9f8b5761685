<script lang="ts">
  import { onDestroy } from "svelte";
  import Bar from "../parts/Bar.svelte";
  import Blank from "../parts/Blank.svelte";
  import Tabs from "../parts/Tabs.svelte";
  import Actions from "../profiles/Actions.svelte";
  import Form from "../profiles/Form.svelte";
  import Meaning from "../profiles/Meaning.svelte";
  import Shelf from "../profiles/Shelf.svelte";
  import Source from "../profiles/Source.svelte";
  import { VIEWS, workshop } from "../state/workshop.svelte";
  import { inert } from "../text";

  const STANDINGS = { built_in: "built in", saved: "yours", new: "not saved yet" };
  const { sheet } = $derived(workshop);
  onDestroy(workshop.clearFields);

  function onkeydown(event: KeyboardEvent) {
    if (event.key === "Escape") workshop.leaving = null;
    else if (event.ctrlKey && event.key === "s" && workshop.edited) void workshop.save();
  }

  function view(name: (typeof VIEWS)[number]) {
    if (name !== workshop.view) workshop.clearFields();
    workshop.view = name;
  }
</script>

<svelte:document {onkeydown} />

<Bar
  title="Profiles"
  hint="What the code may see, reach and use."
  onback={() => workshop.leave(workshop.origin.back)}
/>
<main data-screen="profiles">
  <div class="editor card">
    <Shelf />
    <div class="opened">
      {#if sheet}
        <div class="head">
          <h2 class="clip">{inert(sheet.name)}</h2>
          <span class="chip" data-tone={sheet.standing === "new" ? "warn" : "plain"}>
            {STANDINGS[sheet.standing]}
          </span>
          <div class="views"><Tabs names={VIEWS} bind:chosen={() => workshop.view, view} /></div>
        </div>
        {#key workshop.openings}
          <div class="panes">
            {#if workshop.view === "TOML"}
              <Source {sheet} />
            {:else if sheet.form}
              <Form {sheet} form={sheet.form} />
            {:else}
              <Blank>The form is back once the fault in the TOML is mended.</Blank>
            {/if}
            <Meaning {sheet} />
          </div>
        {/key}
      {:else}
        <Blank busy={!!workshop.waiting}>{workshop.waiting ?? "Pick a profile from the list."}</Blank>
      {/if}
      <Actions />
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
