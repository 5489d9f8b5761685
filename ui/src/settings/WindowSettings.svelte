<!-- The theme, the text size and the default profile. -->
<script lang="ts">
  import { onMount } from "svelte";
  import type { Problem, ProfileList, Theme, WindowSetting } from "../model";
  import Alert from "../components/Alert.svelte";
  import AccessSummary from "../profiles/AccessSummary.svelte";
  import * as shell from "../shell";
  import type { AppState } from "../state/app.svelte";
  import { TEXT_SIZES, settings } from "../state/settings.svelte";
  import SettingRow from "./SettingRow.svelte";
  import { defaultProfileProblem, grantsAccess } from "./starting-choice";

  const THEMES: [Theme, string][] = [
    ["desktop", "As the desktop"],
    ["light", "Light"],
    ["dark", "Dark"],
  ];
  const GRANTS = {
    message: "Every command will start with this access, even in code that you have just downloaded.",
    remedy: null,
  };

  let { app }: { app: AppState } = $props();
  let list = $state.raw<ProfileList | null>(null);
  /** Counts the changes that failed. Each one puts the menus back to what is stored. */
  let failures = $state(0);

  onMount(
    () => void Promise.all([shell.profiles(), settings.load()]).then(([all]) => (list = all), app.fail),
  );

  function set(setting: WindowSetting) {
    app.problem = null;
    settings.set(setting).catch((problem: Problem) => {
      app.fail(problem);
      failures++;
    });
  }
</script>

{#if settings.current && list}
  {const { theme, text_size, default_profile, problems } = $derived(settings.current)}
  {const fixed = $derived(list.profiles.find(({ name }) => name === default_profile))}
  {const missing = $derived(defaultProfileProblem(default_profile, list))}
  {const names = $derived([...list.profiles.map(({ name }) => name), ...(missing ? [default_profile] : [])])}
  {#each problems as problem, index (index)}
    {#if problem.message !== app.problem?.message}<Alert {problem} />{/if}
  {/each}
  {#key failures}
    <section class="card stack" aria-label="Appearance">
      <h2>Appearance</h2>
      <SettingRow
        label="Theme"
        hint="For this window and its dialogs. The terminal is always dark."
        value={theme}
        options={THEMES}
        onchange={(chosen) => set({ theme: chosen })}
      />
      <SettingRow
        label="Text size"
        hint="Ctrl-plus and Ctrl-minus change it from anywhere, and Ctrl-0 resets it."
        value={text_size}
        options={TEXT_SIZES}
        onchange={(chosen) => set({ text_size: chosen })}
      />
    </section>
    <section class="card stack" aria-label="New runs">
      <h2>New runs</h2>
      <SettingRow
        label="Default profile"
        hint={default_profile
          ? "One command always starts with this profile. A vetting's steps keep their own."
          : "For one command. A profile that reaches real hosts or shares your files is remembered only for the project that you used it on."}
        value={default_profile}
        options={[["", "The last one I used"], ...names.map((name): [string, string] => [name, name])]}
        onchange={(chosen) => set({ default_profile: chosen })}
      />
      {#if missing}<Alert problem={missing} />{/if}
      {#if fixed}<div class="stack small"><AccessSummary profile={fixed} /></div>{/if}
      {#if fixed && grantsAccess(fixed)}<Alert problem={GRANTS} />{/if}
    </section>
  {/key}
{/if}
