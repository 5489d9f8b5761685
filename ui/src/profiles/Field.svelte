<!-- A value that the engine checks at every key. -->
<script lang="ts">
  import type { ProfileEdit } from "../model";
  import { workshop } from "../state/workshop.svelte";
  import Fault from "./Fault.svelte";

  let { label, value, edit }: { label: string; value: string; edit: (text: string) => ProfileEdit } =
    $props();
  const id = $props.id();
  /** Shown in place of `value` until it has been taken and the focus has gone. */
  let typed = $state<string | null>(null);
  let taken = Promise.resolve(true);

  function oninput(text: string) {
    typed = text;
    taken = workshop.edit(edit(text), label);
  }

  async function onblur() {
    const last = taken;
    if ((await last) && last === taken) typed = null;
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
    aria-invalid={workshop.faults.has(label)}
    aria-describedby="{id}-fault"
    bind:value={() => typed ?? value, oninput}
    {onblur}
  />
  <Fault id="{id}-fault" field={label} />
</div>

<style>
  div {
    display: grid;
    grid-template-columns: minmax(0, 1fr);
    align-content: start;
    gap: 4px;
  }
</style>
