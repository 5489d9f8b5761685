<script lang="ts">
  import { onMount } from "svelte";
  import type { DesktopSettings, Problem } from "../model";
  import ScreenHeader from "../components/ScreenHeader.svelte";
  import Alert from "../components/Alert.svelte";
  import { scrollable } from "../components/scrollable";
  import Switch from "../components/Switch.svelte";
  import WindowSettings from "../settings/WindowSettings.svelte";
  import * as shell from "../shell";
  import type { AppState } from "../state/app.svelte";

  let { app }: { app: AppState } = $props();
  let settings = $state.raw<DesktopSettings | null>(null);

  async function change(work?: Promise<unknown>) {
    app.problem = null;
    await work?.catch(app.fail);
    settings = await shell.settings().catch((problem: Problem) => (app.fail(problem), null));
  }
  onMount(() => void change());
</script>

<ScreenHeader
  title="Settings"
  hint="How Belljar looks, starts a run and fits into your desktop."
  onback={() => app.home()}
/>
<main {@attach scrollable} data-screen="settings">
  {#if app.problem}<Alert problem={app.problem} tone="alert" ondismiss={() => (app.problem = null)} />{/if}
  <WindowSettings {app} />
  {#if settings}
    <section class="card stack" aria-label="Double-click">
      <h2>Double-click</h2>
      <Switch
        label="Open scripts in Belljar"
        hint="A double-click on a shell, Python, JavaScript, Perl or Ruby script opens it here, and runs nothing. Turn this off, and they open as they did before."
        checked={settings.opens_scripts}
        disabled={!settings.installed && !settings.opens_scripts}
        onchange={(on) => change(shell.setOpensScripts(on))}
      />
      <p class="muted small">
        {settings.installed
          ? "Don't rely on this: a file manager may still offer to run a script that is marked executable, outside the sandbox."
          : "Belljar is not registered with your desktop yet. Install its package to use this."}
      </p>
    </section>
    <section class="card stack" aria-label="Closing the window">
      <h2>Closing the window</h2>
      <p>
        {settings.has_tray
          ? "Belljar stays in the tray, and runs go on."
          : "This desktop shows no tray, so closing the window quits Belljar. If a run is going on or an edit is not saved, you are asked first."}
      </p>
    </section>
    <section class="card stack" aria-label="Notifications">
      <h2>Notifications</h2>
      <p>
        While you are in another window, Belljar notifies you of a finding, a question or the end of a run.
        Your desktop's settings can silence them.
      </p>
    </section>
    <section class="card stack" aria-label="Stored runs">
      <h2>Stored runs</h2>
      <p>
        How many are kept, and how much room they may take, is set at the bottom of
        <button class="link" onclick={() => app.browse()}>the list of runs</button>.
      </p>
    </section>
    <p class="muted small version">Belljar {settings.version}</p>
  {/if}
</main>

<style>
  main {
    display: grid;
    flex: 1;
    grid-auto-rows: max-content;
    grid-template-columns: minmax(0, 680px);
    justify-content: center;
    gap: 14px;
    padding: 24px 20px;
    overflow: auto;
  }
  main :global(section) {
    padding: 14px 18px 16px;
  }
  .version {
    text-align: center;
  }
</style>
