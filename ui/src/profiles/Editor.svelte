<!-- The profile editor lies over the window, which stays as it was. -->
<script lang="ts">
  import X from "@lucide/svelte/icons/x";
  import Blank from "../parts/Blank.svelte";
  import Tabs from "../parts/Tabs.svelte";
  import { VIEWS, workshop } from "../state/workshop.svelte";
  import { inert } from "../text";
  import Actions from "./Actions.svelte";
  import Form from "./Form.svelte";
  import Meaning from "./Meaning.svelte";
  import Shelf from "./Shelf.svelte";
  import Source from "./Source.svelte";

  const STANDINGS = { built_in: "built in", saved: "yours", new: "not saved yet" };
  const { sheet } = $derived(workshop);

  function onkeydown(event: KeyboardEvent) {
    // The shortcuts of the window beneath stay out of it.
    event.stopPropagation();
    if (event.key === "Escape") {
      event.preventDefault();
      if (workshop.leaving) workshop.leaving = null;
      else workshop.close();
    } else if (event.ctrlKey && event.key === "s" && workshop.edited) void workshop.save();
  }

  function view(name: (typeof VIEWS)[number]) {
    // What the fields could not take goes with them.
    workshop.faults.clear();
    workshop.unadded.clear();
    workshop.view = name;
  }

  function modal(dialog: HTMLDialogElement) {
    const before = document.activeElement;
    dialog.showModal();
    return () => before instanceof HTMLElement && setTimeout(() => before.focus());
  }
</script>

<svelte:document {onkeydown} />

<dialog aria-label="Profiles" data-screen="profiles" {@attach modal}>
  <Shelf />
  <div class="opened">
    <div class="head">
      {#if sheet}
        <h2 class="clip">{inert(sheet.name)}</h2>
        <span class="chip" data-tone={sheet.standing === "new" ? "warn" : "plain"}>
          {STANDINGS[sheet.standing]}
        </span>
        <div class="views"><Tabs names={VIEWS} bind:chosen={() => workshop.view, view} /></div>
      {/if}
      <button class="icon-button" aria-label="Close the profiles" title="Close (Esc)" onclick={workshop.close}>
        <X size={17} />
      </button>
    </div>
    {#if sheet}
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
</dialog>

<style>
  dialog {
    display: grid;
    grid-template: minmax(0, 1fr) / clamp(160px, 17vw, 220px) minmax(0, 1fr);
    width: min(1240px, 100vw - 24px);
    max-width: none;
    height: min(1000px, 100vh - 24px);
    max-height: none;
    padding: 0;
    overflow: hidden;
    border: 1px solid var(--line-strong);
    border-radius: 14px;
    background: var(--card);
    color: inherit;
    box-shadow: var(--lifted);
  }
  dialog::backdrop {
    background: rgb(8 18 22 / 55%);
  }
  .opened {
    position: relative;
    display: flex;
    flex-direction: column;
  }
  .head {
    display: flex;
    flex: none;
    align-items: center;
    gap: 10px;
    height: 54px;
    padding: 0 12px 0 20px;
    border-bottom: 1px solid var(--line);
  }
  h2 {
    font-size: var(--large);
  }
  .views {
    flex: none;
    width: 170px;
  }
  .views,
  .icon-button:first-child {
    margin-left: auto;
  }
  .panes {
    display: grid;
    flex: 1;
    grid-template: minmax(0, 1fr) / minmax(0, 3fr) minmax(0, 2fr);
    min-height: 0;
  }
</style>
