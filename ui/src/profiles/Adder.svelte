<!-- A field for one more entry of a list. -->
<script lang="ts">
  import type { ProfileEdit } from "../model";
  import { workshop } from "../state/workshop.svelte";
  import Fault from "./Fault.svelte";

  type Props = { label: string; placeholder: string; edit: (text: string) => ProfileEdit | string };
  /** `edit` may answer with what is wrong instead. */
  let { label, placeholder, edit }: Props = $props();
  const id = $props.id();
  let text = $state("");

  function oninput(typed: string) {
    text = typed;
    workshop.faults.delete(label);
    if (text.trim()) workshop.unadded.add(label);
    else workshop.unadded.delete(label);
  }

  async function onsubmit(event: Event) {
    event.preventDefault();
    const sent = text;
    if (!sent.trim()) return;
    const change = edit(sent);
    if (typeof change === "string") return void workshop.faults.set(label, change);
    oninput("");
    if (await workshop.edit(change, label)) return;
    text = sent + text;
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
    aria-invalid={workshop.faults.has(label)}
    aria-describedby={id}
    bind:value={() => text, oninput}
  />
  <button class="button">Add</button>
  <Fault {id} field={label} />
</form>

<style>
  form {
    display: grid;
    grid-template-columns: minmax(0, 1fr) auto;
    gap: 4px 6px;
  }
</style>
