<script lang="ts">
  import Ban from "@lucide/svelte/icons/ban";
  import Drama from "@lucide/svelte/icons/drama";
  import Fish from "@lucide/svelte/icons/fish";
  import MarkerBadge from "../parts/MarkerBadge.svelte";
  import { ending } from "../record/describe";
  import type { Process } from "../record/processes";
  import { commandLine, inert, number } from "../text";

  let { process, depth }: { process: Process; depth: number } = $props();
  const argv = $derived(process.execs.at(-1)?.argv);
</script>

{#if depth > 0}<span class="branch" style:margin-left="{Math.min(depth - 1, 10) * 12 + 3}px"></span>{/if}
<span class="command mono muted clip">
  <bdi>{inert(process.name)}</bdi>
  {argv ? inert(commandLine(argv.slice(1, 40)).slice(0, 400)) : "(fork)"}
</span>
{#if process.marked}<MarkerBadge />{/if}
{#if process.decoys > 0}
  <span class="chip" data-tone="odd" title="Attempts on decoys">
    <Fish size={11} />{number(process.decoys)}
  </span>
{/if}
{#if process.faked > 0}
  <span class="chip" data-tone="odd" title="Faked requests and streams">
    <Drama size={11} />{number(process.faked)}
  </span>
{/if}
{#if process.blocked > 0}
  <span class="chip" data-tone="alert" title="Blocked attempts">
    <Ban size={11} />{number(process.blocked)}
  </span>
{/if}
<span
  class="state"
  data-tone={!process.end ? "accent" : process.end.code || process.end.signal ? "warn" : "plain"}
>
  {process.end ? ending(process.end) : "running"}
</span>

<style>
  .branch {
    flex: none;
    width: 7px;
    height: 9px;
    margin: -8px -3px 0 0;
    border: solid var(--line-strong);
    border-width: 0 0 1px 1px;
    border-bottom-left-radius: 3px;
  }
  .command {
    flex: 1;
  }
  bdi {
    color: var(--ink);
    font-weight: 600;
  }
  .chip {
    gap: 3px;
    padding: 0 6px;
  }
  .state {
    color: var(--tone);
  }
</style>
