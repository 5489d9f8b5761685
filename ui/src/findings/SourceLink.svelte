<!-- A file and line. It unfolds to the source there, if the project has that file. -->
<script lang="ts">
  import ChevronDown from "@lucide/svelte/icons/chevron-down";
  import ChevronRight from "@lucide/svelte/icons/chevron-right";
  import type { RunSubject, SourceLine } from "../model";
  import { describeLine, isInProject } from "../record/code";
  import { inert } from "../text";
  import SourceExcerpt from "./SourceExcerpt.svelte";

  /** Before a run, nothing has been installed, so every file that is named is in the project. */
  type Props = { subject: RunSubject; at: SourceLine; isBeforeRun?: boolean };
  let { subject, at, isBeforeRun = false }: Props = $props();
  let open = $state(false);
  const Chevron = $derived(open ? ChevronDown : ChevronRight);
</script>

{#if isBeforeRun || isInProject(at)}
  <button class="link mono" aria-expanded={open} title="Show the source" onclick={() => (open = !open)}>
    <Chevron size={14} /><span class="wrap">{inert(describeLine(at))}</span>
  </button>
  {#if open}<SourceExcerpt {subject} {at} />{/if}
{:else}
  <p class="mono wrap">{inert(describeLine(at))}</p>
{/if}

<style>
  button {
    justify-self: start;
    gap: 2px;
    margin-left: -3px;
  }
</style>
