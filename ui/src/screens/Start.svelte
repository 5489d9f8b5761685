<script lang="ts">
  import Recent from "../history/Recent.svelte";
  import Note from "../parts/Note.svelte";
  import type { Desk } from "../state/desk.svelte";
  import DropZone from "./DropZone.svelte";
  import Examples from "./Examples.svelte";
  import Health from "./Health.svelte";

  /** `withRecent` is for when the sidebar is not listing them. */
  let { desk, withRecent }: { desk: Desk; withRecent: boolean } = $props();

  function onpaste(event: ClipboardEvent) {
    const text = event.clipboardData?.getData("text/plain");
    if (!text?.trim()) return;
    event.preventDefault();
    desk.snippet = text;
    desk.go("snippet");
  }
</script>

<svelte:document {onpaste} />

<main data-screen="start">
  <div class="stack">
    {#if desk.problem}<Note
        problem={desk.problem}
        tone="alert"
        ondismiss={() => (desk.problem = null)}
      />{/if}
    <DropZone {desk} compact={withRecent && !!desk.recent.history?.runs.length} />
    {#if withRecent}<Recent {desk} />{/if}
    {#if desk.examples.length > 0}
      <Examples examples={desk.examples} onpick={(name) => desk.chooseExample(name)} />
    {/if}
    <Health diagnosis={desk.diagnosis} onretry={() => desk.diagnose()} />
  </div>
</main>

<style>
  main {
    display: flex;
    flex: 1;
    padding: 20px 28px;
    overflow: auto;
  }
  div {
    width: min(820px, 100%);
    margin: auto;
    gap: clamp(14px, 3vh, 26px);
  }
</style>
