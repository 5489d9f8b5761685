<script lang="ts">
  import History from "@lucide/svelte/icons/history";
  import PanelLeft from "@lucide/svelte/icons/panel-left";
  import Plus from "@lucide/svelte/icons/plus";
  import Power from "@lucide/svelte/icons/power";
  import Settings from "@lucide/svelte/icons/settings";
  import Sliders from "@lucide/svelte/icons/sliders-horizontal";
  import { untrack } from "svelte";
  import { editProfiles } from "../profiles/visit";
  import { quit } from "../shell";
  import type { Desk } from "../state/desk.svelte";
  import { workshop } from "../state/workshop.svelte";
  import Action from "./Action.svelte";
  import type { Fold } from "./fold.svelte";
  import Lists from "./Lists.svelte";

  let { desk, fold }: { desk: Desk; fold: Fold } = $props();
  const { folded, floating } = $derived(fold);
  const page = $derived(desk.shown ? null : desk.page);
  const ended = $derived(desk.jobs.map((job) => job.run?.report?.id).join());
  let nav: HTMLElement;

  $effect(() => {
    void [desk.shown, page];
    fold.settle();
  });
  // Beside a run, the store is read only when there is a reason to.
  $effect(() => {
    void [ended, page];
    return untrack(() => (page ? desk.recent.watch() : void desk.recent.refresh()));
  });

  function onkeydowncapture(event: KeyboardEvent) {
    if (event.key === "Escape") fold.settle();
    if (!event.ctrlKey || (event.key !== "PageUp" && event.key !== "PageDown")) return;
    event.preventDefault();
    event.stopPropagation();
    desk.cycle(event.key === "PageUp" ? -1 : 1);
  }
</script>

<svelte:window
  {onkeydowncapture}
  onfocus={() => desk.recent.refresh()}
  onpointerdown={({ target }) => nav.contains(target as Node) || fold.settle()}
/>

<div class={["room", { slim: folded || floating }]}>
  <nav aria-label="Sidebar" class={{ folded, floating }} bind:this={nav}>
    <div class="top">
      <Action label="New run" Icon={Plus} {folded} current={page === "start"} onclick={() => desk.home()} />
      <Action
        label={folded ? "Unfold the sidebar" : "Fold the sidebar"}
        Icon={PanelLeft}
        folded
        onclick={() => fold.toggle()}
      />
    </div>
    <div class="lists"><Lists {desk} {folded} /></div>
    <div class="bottom">
      <Action
        label="History"
        Icon={History}
        {folded}
        current={page === "history"}
        onclick={() => desk.browse()}
      />
      <Action
        label={workshop.edited && page !== "profiles" ? "Profiles (not saved)" : "Profiles"}
        Icon={Sliders}
        {folded}
        current={page === "profiles"}
        onclick={() => editProfiles(desk)}
      />
      <Action
        label="Settings"
        Icon={Settings}
        {folded}
        current={page === "settings"}
        onclick={() => desk.go("settings")}
      />
      <Action label="Quit" Icon={Power} {folded} onclick={() => quit().catch(desk.fail)} />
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
