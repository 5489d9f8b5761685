<script lang="ts">
  import FileDiff from "@lucide/svelte/icons/file-diff";
  import Facts from "../parts/Facts.svelte";
  import Mark from "../parts/Mark.svelte";
  import Path from "../parts/Path.svelte";
  import Viewer from "../parts/Viewer.svelte";
  import { pathMeaning } from "../record/glossary";
  import { glossary } from "../state/glossary.svelte";
  import type { Run } from "../state/run.svelte";
  import type { View } from "../state/view.svelte";
  import { inert, matcher } from "../text";
  import DroppedFacts from "./DroppedFacts.svelte";

  let { run, view }: { run: Run; view: View } = $props();
  const all = $derived([
    ...run.record.dropped.map((file) => ({ path: file.path, change: "dropped" as const, file })),
    ...run.record.changes.list(),
  ]);
  const matches = $derived(matcher(view.text));
  const items = $derived(view.text ? all.filter(({ path, change }) => matches(`${change} ${path}`)) : all);

  function place(path: string): string {
    if (path.startsWith("~/")) return "The sandbox's own home folder, not yours.";
    if (path.startsWith("/")) return "The sandbox's own throwaway files, not this machine's.";
    return "The sandbox's copy of the project. The run did not touch the original.";
  }
</script>

<Viewer
  title="File changes"
  icon={FileDiff}
  {view}
  {items}
  total={all.length}
  key={(item) => ("file" in item ? item.file.seq : item.path)}
  tail={!run.report}
  empty={run.report ? "No file was left changed." : "No change seen so far."}
  caveat={run.record.changes.overflowed && "Too many to list live. All are listed at the end."}
>
  {#snippet row(item)}
    <Mark name={item.change} />
    <Path path={"type" in item && item.type === "directory" ? `${item.path}/` : item.path} />
  {/snippet}
  {#snippet detail(item)}
    {#if "file" in item}
      <h3><code class="wrap">{inert(item.path)}</code> was written, run and removed.</h3>
      <DroppedFacts file={item.file} />
    {:else}
      <h3><code class="wrap">{inert(item.path)}</code> was {item.change}.</h3>
      <Facts
        facts={[
          ["What it is", pathMeaning(glossary(), item.path.replace(/^(?!~\/|\/)/, "/project/"), "")],
          ["Old name", item.from],
          ["Kind", item.type],
          ["Where", place(item.path)],
        ]}
      />
    {/if}
  {/snippet}
</Viewer>
