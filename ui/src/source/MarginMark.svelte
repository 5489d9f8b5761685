<!-- What the margin says of one line: its worst finding, whether it ran, and how many events it caused. -->
<script lang="ts">
  import Activity from "@lucide/svelte/icons/activity";
  import CircleDashed from "@lucide/svelte/icons/circle-dashed";
  import CircleDotDashed from "@lucide/svelte/icons/circle-dot-dashed";
  import CirclePlay from "@lucide/svelte/icons/circle-play";
  import Diamond from "@lucide/svelte/icons/diamond";
  import { VERDICT_STYLES } from "../findings/verdict-styles";
  import { count } from "../text";
  import type { MarginNote } from "./marks";

  let { note }: { note: MarginNote } = $props();
  const { severity, state: word, events } = $derived(note);
  const ICONS = {
    sensitive: Diamond,
    ran: CirclePlay,
    "partly seen": CircleDotDashed,
    "not seen to run": CircleDashed,
  };
  const finding = $derived(severity && VERDICT_STYLES[severity]);
  const title = $derived(
    [finding?.word, word, events > 0 && count(events, "event")].filter(Boolean).join(", "),
  );
</script>

<span class="mark" {title} data-tone={word === "ran" || word === "partly seen" ? "accent" : "plain"}>
  {#if word}
    {const Icon = $derived(ICONS[word])}
    <Icon size={12} strokeWidth={2.3} />{word}
  {/if}
  <span class="end">
    {#if events > 0}<Activity size={12} />{events > 99 ? "99+" : events}{/if}
    {#if finding}<span class="end" data-tone={finding.tone}>
        <finding.Icon size={14} strokeWidth={2.3} />
      </span>{/if}
  </span>
</span>

<style>
  span {
    display: flex;
    align-items: center;
    gap: 4px;
  }
  .mark {
    height: calc(1.6 * var(--small));
    padding: 0 4px 0 6px;
    font: var(--medium) var(--tiny) var(--sans);
    white-space: nowrap;
    cursor: pointer;
  }
  .mark:hover {
    background: var(--hover);
  }
  [data-tone] {
    color: var(--tone);
  }
  .end {
    gap: 2px;
    margin-left: auto;
  }
</style>
