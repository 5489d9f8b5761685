<script lang="ts">
  import Ban from "@lucide/svelte/icons/ban";
  import Drama from "@lucide/svelte/icons/drama";
  import Fish from "@lucide/svelte/icons/fish";
  import type { ProcessLine } from "../model";
  import MarkerBadge from "../components/MarkerBadge.svelte";
  import { describeExit } from "../record/attempt-text";
  import { commandLine, inert, number } from "../text";

  let { process }: { process: ProcessLine } = $props();
  const { depth, dimmed } = $derived(process);
  const latest = $derived(process.execs.at(-1));
  const argv = $derived(latest?.kind === "exec" ? latest.argv : undefined);
  const exit = $derived(process.end?.[1]);
</script>

<span class="column-main">
  {#if depth > 0}<span class="branch" style:margin-left="{Math.min(depth - 1, 10) * 12 + 3}px"></span>{/if}
  <span class="command mono muted clip">
    <bdi class={{ dimmed }}>{inert(process.name)}</bdi>
    {argv ? inert(commandLine(argv.slice(1, 40)).slice(0, 400)) : "(fork)"}
  </span>
  {#if process.marked}<MarkerBadge />{/if}
  {#if process.decoys > 0}
    <span class="chip" data-tone="odd" title="Attempts on decoys">
      <Fish size={12} role="img" aria-label="decoy attempts" />{number(process.decoys)}
    </span>
  {/if}
  {#if process.faked > 0}
    <span class="chip faked" data-tone="odd" title="Faked requests and streams">
      <Drama size={12} role="img" aria-label="faked" />{number(process.faked)}
    </span>
  {/if}
  {#if process.blocked > 0}
    <span class="chip" data-tone="alert" title="Blocked attempts">
      <Ban size={12} role="img" aria-label="blocked" />{number(process.blocked)}
    </span>
  {/if}
</span>
<span class="state" data-tone={!exit ? "accent" : exit.code || exit.signal ? "warn" : "plain"}>
  {exit ? describeExit(exit) : "running"}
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
    font-weight: var(--bold);
  }
  .dimmed {
    color: inherit;
    font-weight: inherit;
  }
  .chip {
    gap: 4px;
    padding: 0 6px;
  }
  .state {
    color: var(--tone);
  }
  @container (max-width: 300px) {
    .faked:not(:nth-child(-n + 3)) {
      display: none;
    }
  }
</style>
