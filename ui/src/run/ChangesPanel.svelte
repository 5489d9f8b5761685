<script lang="ts">
  import FileDiff from "@lucide/svelte/icons/file-diff";
  import Facts from "../parts/Facts.svelte";
  import Mark from "../parts/Mark.svelte";
  import Path from "../parts/Path.svelte";
  import Viewer from "../parts/Viewer.svelte";
  import type { Run } from "../state/run.svelte";
  import { View } from "../state/view.svelte";
  import { inert, matcher } from "../text";

  let { run }: { run: Run } = $props();
  const view = new View();
  const all = $derived(run.record.changes.list());
  const matches = $derived(matcher(view.text));
  const items = $derived(view.text ? all.filter(({ path, change }) => matches(`${change} ${path}`)) : all);

  function place(path: string): string {
    if (path.startsWith("~/")) return "The sandbox's own home folder, not yours.";
    if (path.startsWith("/")) return "The sandbox's own temporary files.";
    return "The sandbox's copy of the project. The original is as it was.";
  }
</script>

<Viewer
  title="File changes"
  icon={FileDiff}
  {view}
  {items}
  total={all.length}
  key={({ path }) => path}
  tail={!run.report}
  empty={run.report ? "No file was left changed." : "No change seen so far."}
  caveat={run.record.changes.overflowed && "Too many to list live. All are listed at the end."}
>
  {#snippet row({ path, change, type })}
    <Mark name={change} />
    <Path path={type === "directory" ? `${path}/` : path} />
  {/snippet}
  {#snippet detail({ path, change, from, type })}
    <h3><code class="wrap">{inert(path)}</code> was {change}.</h3>
    <Facts
      facts={[
        ["Old name", from],
        ["Kind", type],
        ["Where", place(path)],
      ]}
    />
  {/snippet}
</Viewer>
