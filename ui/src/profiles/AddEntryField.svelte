<!-- A field that adds an entry to one of a profile's lists. -->
<script lang="ts">
  import type { ProfileEdit } from "../model";
  import { editor } from "../state/profile-editor.svelte";
  import FieldError from "./FieldError.svelte";

  type Props = { label: string; placeholder: string; edit: (text: string) => ProfileEdit | string };
  /** `edit` returns the edit to make, or an error message. */
  let { label, placeholder, edit }: Props = $props();
  const id = $props.id();
  const text = $derived(editor.typed.get(label) ?? "");

  function oninput(typed: string) {
    editor.typed.set(label, typed);
    editor.fieldErrors.delete(label);
    if (text.trim()) editor.unaddedFields.add(label);
    else editor.unaddedFields.delete(label);
  }

  async function onsubmit(event: Event) {
    event.preventDefault();
    const sent = text;
    if (!sent.trim()) return;
    const change = edit(sent);
    if (typeof change === "string") return void editor.fieldErrors.set(label, change);
    oninput("");
    if (await editor.edit(change, label)) return;
    editor.typed.set(label, sent + text);
  }
</script>

<form {onsubmit}>
  <input
    class="input"
    name={label}
    aria-label={label}
    {placeholder}
    spellcheck="false"
    autocomplete="off"
    aria-invalid={editor.fieldErrors.has(label)}
    aria-describedby={id}
    bind:value={() => text, oninput}
  />
  <button class="button">Add</button>
  <FieldError {id} field={label} />
</form>

<style>
  form {
    display: grid;
    grid-template-columns: minmax(0, 1fr) auto;
    gap: 4px 6px;
  }
</style>
