<!-- A file and line, which opens the source view there. -->
<script lang="ts">
  import FileCode from "@lucide/svelte/icons/file-code";
  import { contextMenu } from "../menus/context-menu";
  import type { RunSubject, SourceLine } from "../model";
  import { describeLine } from "../record/code";
  import { getShowSource } from "../source/links";
  import { inert } from "../text";

  let { subject, at }: { subject: RunSubject; at: SourceLine } = $props();
  const showSource = getShowSource();
  const show = () => showSource(subject, at);
</script>

<button
  class="link mono"
  title="Show the source"
  onclick={show}
  {@attach contextMenu(() => ({
    text: `${at.file}:${at.line}`,
    items: [{ label: "Show the source", run: show }],
  }))}
>
  <FileCode size={14} /><span class="wrap">{inert(describeLine(at))}</span>
</button>

<style>
  button {
    justify-self: start;
    gap: 4px;
  }
</style>
