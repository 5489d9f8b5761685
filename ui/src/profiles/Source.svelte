<script lang="ts">
  import { untrack } from "svelte";
  import type { ProfileSheet } from "../model";
  import { workshop } from "../state/workshop.svelte";

  let { sheet }: { sheet: ProfileSheet } = $props();
  // The sheet lags behind the keys, and nothing else changes the text while this is shown.
  let text = $state(untrack(() => sheet.text));
</script>

<textarea
  class="mono"
  aria-label="The profile as TOML"
  spellcheck="false"
  readonly={sheet.standing === "built_in"}
  bind:value={text}
  oninput={(event) => workshop.edit({ kind: "text", text: event.currentTarget.value })}></textarea>

<style>
  textarea {
    margin: 0;
    padding: 16px 20px;
    border: 0;
    background: var(--card);
    font: var(--small) / 1.7 var(--mono);
    font-variant-ligatures: none;
    outline-offset: -2px;
    resize: none;
  }
</style>
