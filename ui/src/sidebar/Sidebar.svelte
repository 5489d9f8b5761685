<script lang="ts">
  import CircleQuestion from "@lucide/svelte/icons/circle-question-mark";
  import History from "@lucide/svelte/icons/history";
  import PanelLeft from "@lucide/svelte/icons/panel-left";
  import Plus from "@lucide/svelte/icons/plus";
  import Power from "@lucide/svelte/icons/power";
  import Settings from "@lucide/svelte/icons/settings";
  import Sliders from "@lucide/svelte/icons/sliders-horizontal";
  import { untrack } from "svelte";
  import { editProfiles } from "../profiles/navigation";
  import { quit } from "../shell";
  import type { AppState } from "../state/app.svelte";
  import { help } from "../state/help.svelte";
  import { editor } from "../state/profile-editor.svelte";
  import SidebarButton from "./SidebarButton.svelte";
  import type { SidebarState } from "./sidebar-state.svelte";
  import SidebarLists from "./SidebarLists.svelte";

  let { app, sidebar }: { app: AppState; sidebar: SidebarState } = $props();
  const { folded, floating } = $derived(sidebar);
  const page = $derived(app.current ? null : app.page);
  const ended = $derived(app.openItems.map((item) => item.run?.report?.id).join());
  let nav: HTMLElement;

  $effect(() => {
    void [app.current, page];
    sidebar.stopPeeking();
  });
  // The store is polled on pages only. While a project or run is shown, it is read when a run ends.
  $effect(() => {
    void [ended, page];
    return untrack(() => (page ? app.recent.watch() : void app.recent.refresh()));
  });

  function onkeydowncapture(event: KeyboardEvent) {
    if (event.key === "Escape") sidebar.stopPeeking();
    if (!event.ctrlKey || (event.key !== "PageUp" && event.key !== "PageDown")) return;
    event.preventDefault();
    event.stopPropagation();
    app.cycle(event.key === "PageUp" ? -1 : 1);
  }
</script>

<svelte:window
  {onkeydowncapture}
  onfocus={() => app.recent.refresh()}
  onpointerdown={({ target }) => nav.contains(target as Node) || sidebar.stopPeeking()}
/>

<div class={["room", { slim: folded || floating }]}>
  <nav aria-label="Sidebar" class={{ folded, floating }} bind:this={nav}>
    <div class="top">
      <SidebarButton
        label="New run"
        Icon={Plus}
        {folded}
        current={page === "start"}
        onclick={() => app.home()}
      />
      <SidebarButton
        label={folded ? "Unfold the sidebar" : "Fold the sidebar"}
        Icon={PanelLeft}
        folded
        onclick={() => sidebar.toggle()}
      />
    </div>
    <div class="lists"><SidebarLists {app} {folded} /></div>
    <div class="bottom">
      <SidebarButton
        label="History"
        Icon={History}
        {folded}
        current={page === "history"}
        onclick={() => app.browse()}
      />
      <SidebarButton
        label={editor.edited && page !== "profiles" ? "Profiles (not saved)" : "Profiles"}
        Icon={Sliders}
        {folded}
        current={page === "profiles"}
        onclick={() => editProfiles(app)}
      />
      <SidebarButton
        label="Settings"
        Icon={Settings}
        {folded}
        current={page === "settings"}
        onclick={() => app.go("settings")}
      />
      <SidebarButton
        label="Help"
        Icon={CircleQuestion}
        {folded}
        expanded={help.isOpen}
        onclick={help.toggle}
      />
      <SidebarButton label="Quit" Icon={Power} {folded} onclick={() => quit().catch(app.fail)} />
    </div>
  </nav>
</div>

<style>
  .room,
  nav {
    flex: none;
    width: 220px;
  }
  .slim,
  .folded {
    width: 52px;
  }
  nav {
    display: flex;
    flex-direction: column;
    height: 100%;
    border-right: 1px solid var(--line);
    background: var(--sunken);
  }
  .floating {
    position: relative;
    z-index: 15;
    box-shadow: 6px 0 24px rgb(0 0 0 / 22%);
  }
  nav > div {
    display: grid;
    grid-template-columns: minmax(0, 1fr);
    align-content: start;
    gap: 2px;
    padding: 6px;
  }
  .folded > div {
    padding-inline: 3px;
  }
  nav > .top {
    padding-block: 12px;
    border-bottom: 1px solid var(--line);
  }
  nav:not(.folded) > .top {
    grid-template-columns: 1fr auto;
  }
  .lists {
    flex: 1;
    overflow: hidden auto;
  }
  .bottom {
    border-top: 1px solid var(--line);
  }
</style>
