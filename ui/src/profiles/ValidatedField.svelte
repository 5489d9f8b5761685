<!-- A text field whose value the engine validates at every key. -->
<script lang="ts">
  import type { ProfileEdit } from "../model";
  import { editor } from "../state/profile-editor.svelte";
  import FieldError from "./FieldError.svelte";

  let { label, value, edit }: { label: string; value: string; edit: (text: string) => ProfileEdit } =
    $props();
  const id = $props.id();
  /** The typed text, shown in place of `value` until it has been accepted and the focus has gone. */
  const typed = $derived(editor.typed.get(label));
  let accepted = Promise.resolve(true);

  function oninput(text: string) {
    editor.typed.set(label, text);
    accepted = editor.edit(edit(text), label);
  }

  async function onblur() {
    const last = accepted;
    const field = label;
    await last;
    if (last === accepted && !editor.fieldErrors.has(field)) editor.typed.delete(field);
  }
</script>

<div>
  <label class="small muted" for={id}>{label}</label>
  <input
    {id}
    class="input"
    name={label}
    spellcheck="false"
    autocomplete="off"
    aria-invalid={editor.fieldErrors.has(label)}
    aria-describedby="{id}-fault"
    bind:value={() => typed ?? value, oninput}
    {onblur}
  />
  <FieldError id="{id}-fault" field={label} />
</div>

<style>
  div {
    display: grid;
    grid-template-columns: minmax(0, 1fr);
    align-content: start;
    gap: 4px;
  }
  label {
    justify-self: start;
  }
</style>
