<script lang="ts">
  import RecentRuns from "../history/RecentRuns.svelte";
  import Alert from "../components/Alert.svelte";
  import { asSource } from "../fetched";
  import type { AppState } from "../state/app.svelte";
  import { settings } from "../state/settings.svelte";
  import DropZone from "./DropZone.svelte";
  import Examples from "./Examples.svelte";
  import SystemCheck from "./SystemCheck.svelte";

  /** `withRecent` lists the recent runs here, for when the sidebar is not listing them. */
  let { app, withRecent }: { app: AppState; withRecent: boolean } = $props();

  function take(event: Event, text = "") {
    const source = asSource(text);
    const isForField = event.target instanceof HTMLInputElement && !source && !text.trim().includes("\n");
    if (!text.trim() || isForField) return;
    event.preventDefault();
    if (source) return app.offerSource(source);
    app.snippet = text;
    app.go("snippet");
  }

  const onpaste = (event: ClipboardEvent) => take(event, event.clipboardData?.getData("text/plain"));

  // Files and links are dropped on the shell, and only plain text on the page.
  function ondragover(event: DragEvent) {
    if (event.dataTransfer?.types.includes("text/plain")) event.preventDefault();
  }

  const ondrop = (event: DragEvent) => take(event, event.dataTransfer?.getData("text/plain"));
</script>

<svelte:document {onpaste} {ondragover} {ondrop} />

<main data-screen="start">
  <div class="stack">
    {#if app.problem}<Alert problem={app.problem} tone="alert" ondismiss={() => (app.problem = null)} />{/if}
    {#each settings.current?.problems ?? [] as problem, index (index)}<Alert {problem} />{/each}
    <DropZone {app} compact={withRecent && !!app.recent.history?.runs.length} />
    {#if withRecent}<RecentRuns {app} />{/if}
    {#if app.examples.length > 0}
      <Examples examples={app.examples} onpick={(name) => app.chooseExample(name)} />
    {/if}
    <SystemCheck diagnosis={app.diagnosis} onretry={() => app.diagnose()} />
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
