<!-- An attempt on a file, or a system call. -->
<script lang="ts">
  import StatusBadge from "../components/StatusBadge.svelte";
  import MarkerBadge from "../components/MarkerBadge.svelte";
  import Path from "../components/Path.svelte";
  import type { AttemptLine } from "../record/attempts";
  import { shorten, attemptTarget, callOutcome, verb } from "../record/attempt-text";
  import { inert, timestamp, number } from "../text";

  let { attempt, home }: { attempt: AttemptLine; home: string } = $props();
  const event = $derived(attempt.event);
</script>

<StatusBadge name={event.result} quiet={event.routine !== undefined} />
{#if event.kind === "syscall"}
  <span class="column-call mono clip">{inert(event.name)}</span>
{:else}
  <span class="column-action muted clip">{inert(verb(event))}</span>
{/if}
<span class="column-main">
  {#if event.kind === "syscall"}
    <span class="reason muted clip">{inert(callOutcome(event))}</span>
  {:else}
    <Path path={shorten(attemptTarget(event), home)} />
    {#if event.routine}<span class="routine column-optional muted clip">{inert(event.routine)}</span>{/if}
  {/if}
  {#if attempt.marked}<MarkerBadge />{/if}
  {#if attempt.count > 1}<span class="muted">×{number(attempt.count)}</span>{/if}
</span>
<span class="column-program muted clip">{inert(attempt.who)}</span>
<span class="column-number column-optional muted">{timestamp(event.time_ms)}</span>

<style>
  .reason {
    flex: 1;
  }
  .routine {
    max-width: 40%;
  }
</style>
