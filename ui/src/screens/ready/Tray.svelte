<!-- All that comes and goes before a run. No scrolling hides it, and it lies apart from the controls, which it would move. -->
<script lang="ts">
  import Note from "../../parts/Note.svelte";
  import type { Draft } from "../../state/draft.svelte";
  import Allowances from "./Allowances.svelte";
  import Reach from "./Reach.svelte";

  let { draft }: { draft: Draft } = $props();
</script>

<div class="tray stack">
  {#if draft.refusal}<Note problem={draft.refusal} tone="alert" />{/if}
  <Reach {draft} />
  <Allowances {draft} />
</div>

<style>
  div {
    flex: none;
    gap: 10px;
    padding: 12px 20px;
    border-top: 1px solid var(--line);
    background: var(--card);
  }
  div:not(:has(:global(*))) {
    display: none;
  }
</style>
