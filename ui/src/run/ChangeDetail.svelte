<script lang="ts">
  import type { Change } from "../model";
  import { explainPath } from "../record/glossary";
  import { glossary } from "../state/glossary.svelte";
  import type { Run } from "../state/run.svelte";
  import { inert } from "../text";
  import ChangeDiff from "./ChangeDiff.svelte";

  let { run, change }: { run: Run; change: Change } = $props();

  function place(path: string): string {
    if (path.startsWith("~/")) return "The sandbox's own home folder, not yours.";
    if (path.startsWith("/")) return "The sandbox's own throwaway files, not this machine's.";
    return "The sandbox's copy of the project. The run did not touch the original.";
  }
</script>

<h3><code class="wrap">{inert(change.path)}</code> was {change.change}.</h3>
<ChangeDiff
  {run}
  {change}
  facts={[
    explainPath(glossary(), change.path.replace(/^(?!~\/|\/)/, "/project/"), ""),
    ["Where", place(change.path)],
  ]}
/>
