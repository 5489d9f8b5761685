<script lang="ts">
  import ListTree from "@lucide/svelte/icons/list-tree";
  import type { Attempt } from "../record/attempts";
  import { inert } from "../text";

  let { attempt, onprocess }: { attempt: Attempt; onprocess: (id: number) => void } = $props();
  const { process, who, event } = $derived(attempt);
</script>

<p>
  {#if process !== null}
    <button class="link" title="Show the process" onclick={() => onprocess(process)}>
      <ListTree size={14} /><span class="wrap"><bdi>{inert(who)}</bdi>, process {event.pid}</span>
    </button>
  {:else}
    <span class="muted">{event.pid > 1 ? `Process ${event.pid}.` : "The process is not known."}</span>
  {/if}
</p>
