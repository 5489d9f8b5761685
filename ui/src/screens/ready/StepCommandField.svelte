<!-- A step's command line. It wraps, so that none of it lies out of sight. -->
<script lang="ts">
  import InvisibleTextWarning from "./InvisibleTextWarning.svelte";

  let { label, line, oninput }: { label: string; line: string; oninput: (line: string) => void } = $props();
</script>

<div class="mono">
  <span class="wrap" aria-hidden="true">{line}&nbsp;</span>
  <textarea
    class="wrap"
    rows="1"
    spellcheck="false"
    aria-label={label}
    placeholder="Type a command, as in a shell"
    bind:value={() => line, oninput}
    onkeydown={(event) => event.key === "Enter" && !event.isComposing && event.preventDefault()}></textarea>
</div>
<InvisibleTextWarning {line} />

<style>
  div {
    display: grid;
    grid-template-columns: minmax(0, 1fr);
    font-size: var(--small);
  }
  span,
  textarea {
    grid-area: 1 / 1;
    margin: 0;
    padding: 4px 8px;
    border: 1px solid var(--line);
    border-radius: var(--radius-control);
  }
  span {
    visibility: hidden;
  }
  textarea {
    overflow: hidden;
    background: var(--sunken);
    font-variant-ligatures: none;
    outline-offset: -1px;
    resize: none;
  }
</style>
