<script lang="ts">
  import Recent from "../history/Recent.svelte";
  import Note from "../parts/Note.svelte";
  import type { Desk } from "../state/desk.svelte";
  import DropZone from "./DropZone.svelte";
  import Examples from "./Examples.svelte";
  import Health from "./Health.svelte";

  let { desk }: { desk: Desk } = $props();
</script>

<main data-screen={desk.opening ? "opening" : "start"}>
  <div class="stack">
    {#if desk.problem}<Note
        problem={desk.problem}
        tone="alert"
        ondismiss={() => (desk.problem = null)}
      />{/if}
    <DropZone {desk} />
    <Recent {desk} />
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
