<!-- Two panes that fill their parent, with a divider that drags and is remembered. -->
<script lang="ts">
  import { Pane, PaneGroup, PaneResizer } from "paneforge";
  import type { Snippet } from "svelte";
  import Enlargeable from "./Enlargeable.svelte";

  /**
   * A pane takes its share, only what its content needs, or no room at all. One that is `behind` lies hidden under the
   * other, and keeps its size and scroll positions.
   */
  type Room = "share" | "content" | "none" | "behind";
  type Props = {
    /** Names the divider for screen readers, and for remembering where it is. */
    name: string;
    direction?: "horizontal" | "vertical";
    /** The first pane's share at first, in per cent. */
    size: number;
    first: Snippet;
    second: Snippet;
    firstRoom?: Room;
    secondRoom?: Room;
  };
  let {
    name,
    direction = "horizontal",
    size,
    first,
    second,
    firstRoom = "share",
    secondRoom = "share",
  }: Props = $props();
  const rooms = $derived([firstRoom, secondRoom]);
  const isFixed = $derived(rooms.some((room) => room !== "share"));
</script>

{#snippet pane(content: Snippet, room: Room, defaultSize: number, order: number)}
  <Pane {defaultSize} {order} minSize={12}>
    {#snippet child({ props })}
      <div {...props} data-room={room}>
        {#if room !== "none"}<Enlargeable>{@render content()}</Enlargeable>{/if}
      </div>
    {/snippet}
  </Pane>
{/snippet}

<PaneGroup {direction} autoSaveId={name} keyboardResizeBy={4}>
  {#snippet child({ props })}
    <div {...props} class={{ stacked: rooms.includes("behind") }}>
      {@render pane(first, firstRoom, size, 1)}
      <PaneResizer disabled={isFixed}>
        {#snippet child({ props })}
          <div
            {...props}
            class={["divider", { fixed: isFixed }]}
            hidden={rooms.includes("none") || rooms.includes("behind")}
            inert={isFixed}
            aria-label="Divider: {name}"
            aria-orientation={direction === "horizontal" ? "vertical" : "horizontal"}
          ></div>
        {/snippet}
      </PaneResizer>
      {@render pane(second, secondRoom, 100 - size, 2)}
    </div>
  {/snippet}
</PaneGroup>

<style>
  /* PaneForge sets the sizes inline. */
  [data-room="content"] {
    flex: none !important;
  }
  [data-room="none"] {
    display: none;
  }
  [data-room="behind"] {
    visibility: hidden;
    opacity: 0;
  }
  .stacked {
    display: grid !important;
    grid-template: minmax(0, 1fr) / minmax(0, 1fr);
  }
  .stacked > div {
    grid-area: 1 / 1;
  }
  .divider {
    flex: 0 0 var(--gap);
    border-radius: var(--radius-mark);
    background: linear-gradient(var(--line-strong) 0 0) center / 2px 24px no-repeat;
    outline-offset: -3px;
  }
  .divider[data-direction="vertical"] {
    background-size: 24px 2px;
  }
  .divider:hover,
  .divider[data-active] {
    background-color: var(--accent-soft);
  }
  .divider.fixed {
    background: none;
  }
</style>
