<script lang="ts">
  import Ban from "@lucide/svelte/icons/ban";
  import ChevronDown from "@lucide/svelte/icons/chevron-down";
  import ChevronRight from "@lucide/svelte/icons/chevron-right";
  import Diamond from "@lucide/svelte/icons/diamond";
  import Ellipsis from "@lucide/svelte/icons/ellipsis";
  import File from "@lucide/svelte/icons/file";
  import Link from "@lucide/svelte/icons/link-2";
  import ScrollText from "@lucide/svelte/icons/scroll-text";
  import { VERDICT_STYLES } from "../findings/verdict-styles";
  import { inert } from "../text";
  import type { TreeRow } from "./file-tree.svelte";
  import type { PathMark } from "./marks";

  let { row, isOpen, mark }: { row: TreeRow; isOpen: boolean; mark?: PathMark } = $props();
  const ICONS = { file: File, link: Link, special: Ban, dropped: ScrollText, more: Ellipsis, note: null };
  const SENSITIVE = { word: "Has sensitive lines", Icon: Diamond, tone: "plain" };
  const { kind, depth } = $derived(row);
  const Icon = $derived(kind === "folder" ? (isOpen ? ChevronDown : ChevronRight) : ICONS[kind]);
  const name = $derived(inert(row.name));
</script>

<span class="entry" style:margin-left="{Math.min(depth, 8) * 10 - 4}px" title={name}>
  {#if Icon}<Icon size={14} />{/if}
  <bdi class={["clip", { muted: kind === "note" }]}>{name}</bdi>
  {#if kind === "folder"}<span class="spoken">{isOpen ? "open" : "closed"} folder</span>{/if}
  {#if kind === "link" || kind === "special"}<span class="muted">{kind}</span>{/if}
  {#if mark}
    {const look = $derived(mark === "sensitive" ? SENSITIVE : VERDICT_STYLES[mark])}
    <span class="mark" data-tone={look.tone} role="img" aria-label={look.word} title={look.word}>
      <look.Icon size={12} strokeWidth={2.3} />
    </span>
  {/if}
</span>

<style>
  .entry {
    position: relative;
    display: flex;
    flex: 1;
    align-items: center;
    gap: 4px;
    min-width: 0;
  }
  .entry > :global(svg) {
    color: var(--muted);
  }
  .mark {
    display: flex;
    margin: 0 -4px 0 auto;
    color: var(--tone);
  }
</style>
