<script lang="ts">
  import FilePlus from "@lucide/svelte/icons/file-plus";
  import type { Limit, ProfileEdit, ProfileForm, ProfileDocument, ProfileSwitch } from "../model";
  import { scrollable } from "../components/scrollable";
  import Select from "../components/Select.svelte";
  import Switch from "../components/Switch.svelte";
  import { editor } from "../state/profile-editor.svelte";
  import AddEntryField from "./AddEntryField.svelte";
  import RemovableEntry from "./RemovableEntry.svelte";
  import ValidatedField from "./ValidatedField.svelte";
  import NetworkFields from "./NetworkFields.svelte";

  let { doc, form }: { doc: ProfileDocument; form: ProfileForm } = $props();
  const { profile, base } = $derived(form);
  const readOnly = $derived(doc.standing === "built_in");
  const bases = $derived(editor.list?.profiles.filter(({ name }) => name !== doc.name) ?? []);
  const LIMITS: [Limit, string][] = [
    ["time", "Time"],
    ["cpu", "CPU time"],
    ["processes", "Processes"],
    ["memory", "Memory"],
    ["disk", "Disk"],
    ["output", "Output"],
  ];

  function variable(text: string): ProfileEdit | string {
    const at = text.indexOf("=");
    if (at < 1) return "Write it as NAME=value.";
    return { kind: "variable", name: text.slice(0, at), value: text.slice(at + 1) };
  }
</script>

{#snippet toggle(name: ProfileSwitch, checked: boolean, label: string, hint: string)}
  <Switch {label} {hint} {checked} onchange={(on) => editor.edit({ kind: "switch", switch: name, on })} />
{/snippet}

<section aria-label="Settings of the profile" {@attach readOnly && scrollable}>
  <fieldset disabled={readOnly} aria-label="About">
    {#if doc.standing === "new"}
      <ValidatedField label="Name" value={doc.name} edit={(name) => ({ kind: "name", name })} />
    {/if}
    <ValidatedField
      label="What it is for"
      value={profile.summary}
      edit={(text) => ({ kind: "summary", text })}
    />
    {#if base.name}
      {#key editor.error}
        <p class="base muted small">
          Based on
          <Select
            label="Based on"
            value={base.name}
            options={bases.map(({ name }) => [name, name])}
            onchange={(name) => editor.edit({ kind: "extends", name })}
          />
          for every setting that it doesn't set itself.
        </p>
      {/key}
    {/if}
  </fieldset>
  <fieldset disabled={readOnly} aria-label="Files">
    <h3>Files</h3>
    <Switch
      label="Change its copy of the project"
      hint="The original is never written."
      checked={profile.project === "copy-on-write"}
      onchange={(on) => editor.edit({ kind: "project", access: on ? "copy-on-write" : "read-only" })}
    />
    {@render toggle(
      "toolchains",
      profile.toolchains,
      "Use your toolchains",
      "nvm, pyenv, rustup and others, read-only and without their tokens.",
    )}
    {@render toggle(
      "decoys",
      profile.decoys,
      "Fill the home with decoys",
      "Made-up credentials, traced in what the code sends.",
    )}
    {#each profile.share as path, index (index)}
      <RemovableEntry text={path} detail="read-only" removal={{ kind: "unshare", path }} />
    {/each}
    {#if !readOnly}
      <p><button class="link" onclick={editor.share}><FilePlus size={16} />Share a file…</button></p>
    {/if}
  </fieldset>
  <fieldset disabled={readOnly} aria-label="Network">
    <h3>Network</h3>
    <NetworkFields {form} {readOnly} />
  </fieldset>
  <fieldset disabled={readOnly} aria-label="Limits">
    <h3>Limits <span class="muted small">such as 90s, 10m, 512M or 2G</span></h3>
    <div class="limits">
      {#each LIMITS as [limit, label] (limit)}
        <ValidatedField
          {label}
          value={form.limits[limit] ?? ""}
          edit={(text) => ({ kind: "limit", limit, text })}
        />
      {/each}
    </div>
  </fieldset>
  <fieldset disabled={readOnly} aria-label="Environment">
    <h3>Environment</h3>
    {@render toggle(
      "pretend_ci",
      profile.pretend.ci,
      "Look like a CI job",
      "Some code acts only on a build server.",
    )}
    {@render toggle(
      "pretend_root",
      profile.pretend.root,
      "Pretend to be root",
      "There is no real privilege.",
    )}
    {@render toggle(
      "hooks",
      profile.hooks,
      "Find the line behind each act",
      "Hooks in Python, Node and bash, which the code can notice.",
    )}
    {#each Object.entries(profile.env) as [name, value] (name)}
      <RemovableEntry
        text="{name}={value}"
        from={!form.own_variables.includes(name) && base.name}
        removal={{ kind: "variable", name, value: null }}
      />
    {/each}
    {#if !readOnly}<AddEntryField
        label="New variable"
        placeholder="A variable, as NAME=value"
        edit={variable}
      />{/if}
  </fieldset>
</section>

<style>
  section {
    padding: 0 20px;
    overflow: auto;
  }
  fieldset {
    display: grid;
    grid-template-columns: minmax(0, 1fr);
    gap: 10px;
    min-width: 0;
    margin: 0;
    padding: 16px 0;
    border: 0;
  }
  fieldset + fieldset {
    border-top: 1px solid var(--line);
  }
  h3 span {
    margin-left: 6px;
    font-weight: 400;
  }
  .base {
    display: flex;
    flex-wrap: wrap;
    align-items: center;
    gap: 6px;
  }
  .limits {
    display: grid;
    grid-template-columns: repeat(3, minmax(0, 1fr));
    gap: 6px 10px;
  }
</style>
