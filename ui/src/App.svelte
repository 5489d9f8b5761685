<script lang="ts">
  import { onMount } from "svelte";
  import { focusNewHeading } from "./components/focus";
  import DropOverlay from "./components/DropOverlay.svelte";
  import Menu from "./components/Menu.svelte";
  import { nameAmong, setRunNamer } from "./history/run-names";
  import ContextMenus from "./menus/ContextMenus.svelte";
  import Help from "./help/Help.svelte";
  import { unsavedProfile } from "./profiles/navigation";
  import Compare from "./screens/Compare.svelte";
  import History from "./screens/History.svelte";
  import Opening from "./screens/Opening.svelte";
  import Profiles from "./screens/Profiles.svelte";
  import Ready from "./screens/Ready.svelte";
  import Settings from "./screens/Settings.svelte";
  import Snippet from "./screens/Snippet.svelte";
  import Start from "./screens/Start.svelte";
  import RunScreen from "./screens/RunScreen.svelte";
  import TextSizeKeys from "./settings/TextSizeKeys.svelte";
  import { unsavedScripts } from "./script/unsaved";
  import { setUnsaved } from "./shell";
  import { SidebarState } from "./sidebar/sidebar-state.svelte";
  import Sidebar from "./sidebar/Sidebar.svelte";
  import { warnings } from "./sidebar/item-status";
  import { setShowSource } from "./source/links";
  import { AppState } from "./state/app.svelte";
  import { menu } from "./state/menu.svelte";
  import { trackUnsaved, unsavedWork } from "./state/unsaved.svelte";

  const app = new AppState();
  const sidebar = new SidebarState();
  setShowSource((subject, at) => void app.showSource(subject, at));
  setRunNamer((id) => nameAmong(app.recent.history?.runs, id));
  onMount(() => app.attach());
  onMount(() => trackUnsaved(() => unsavedProfile(app)));
  onMount(() => trackUnsaved(() => unsavedScripts(app)));
  $effect(() => void setUnsaved(unsavedWork().map(({ name }) => name)).catch(app.fail));

  // A key can change the screen under an open menu, whose items would still act on the old one.
  $effect(() => {
    void [app.current, app.run, app.page];
    menu.current = null;
  });
  $effect(() => {
    const { current, run } = app;
    if (current && run) current.seen = { warnings: warnings(run).length, end: run.phase === "done" };
  });
</script>

<div class="frame">
  <Sidebar {app} {sidebar} />
  <Help />
  <div class="screen" {@attach focusNewHeading}>
    {#if app.run}
      {#key app.run}<RunScreen {app} run={app.run} />{/key}
    {:else if app.draft}
      {#key app.draft}<Ready {app} draft={app.draft} />{/key}
    {:else if app.current}
      <Opening {app} item={app.current} />
    {:else if app.storedRuns.pair}
      <Compare {app} pair={app.storedRuns.pair} />
    {:else if app.page === "history"}
      <History {app} />
    {:else if app.page === "profiles"}
      <Profiles />
    {:else if app.page === "settings"}
      <Settings {app} />
    {:else if app.page === "snippet"}
      <Snippet {app} />
    {:else}
      <Start {app} withRecent={sidebar.folded || sidebar.floating} />
    {/if}
  </div>
</div>
<Menu />
<TextSizeKeys onfail={app.fail} />
<ContextMenus />
{#if app.dragging}<DropOverlay />{/if}

<style>
  .frame,
  .screen {
    display: flex;
    flex: 1;
    min-width: 0;
    min-height: 0;
  }
  .screen {
    position: relative;
    flex-direction: column;
    container: screen / inline-size;
    isolation: isolate;
  }
</style>
