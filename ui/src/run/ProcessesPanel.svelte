<script lang="ts">
  import ListTree from "@lucide/svelte/icons/list-tree";
  import Facts from "../parts/Facts.svelte";
  import Viewer from "../parts/Viewer.svelte";
  import type { Process } from "../record/processes";
  import { stepName, underSteps } from "../record/steps";
  import type { Run } from "../state/run.svelte";
  import type { View } from "../state/view.svelte";
  import { commandLine, inert, matcher, number } from "../text";
  import ProcessDetail from "./ProcessDetail.svelte";
  import ProcessRow from "./ProcessRow.svelte";

  let { run, view }: { run: Run; view: View } = $props();
  const tree = $derived(run.record.processes.tree());
  const matches = $derived(matcher(view.text));
  const words = ({ name, pid, execs }: Process) =>
    `${name} ${pid} ${execs.flatMap(({ argv }) => argv).join(" ")}`;
  const items = $derived(
    underSteps(view.text ? tree.filter(({ process }) => matches(words(process))) : tree),
  );
  const forgotten = $derived(run.record.processes.forgotten);
</script>

<Viewer
  title="Processes"
  icon={ListTree}
  {view}
  {items}
  total={run.record.processes.seen}
  key={(item) => ("step" in item ? item.step.seq : item.process.id)}
  empty="No process seen."
  caveat={forgotten > 0 && `${number(forgotten)} ended processes are no longer held here.`}
>
  {#snippet row(item)}
    {#if "step" in item}
      <span class="step clip">{inert(stepName(item.step))}</span><span class="rule"></span>
    {:else}
      <ProcessRow process={run.current(item.process)} depth={item.depth} />
    {/if}
  {/snippet}
  {#snippet detail(item)}
    {#if "step" in item}
      {const { index, command, profile } = $derived(item.step)}
      <h3 class="wrap">{inert(stepName(item.step))}</h3>
      <Facts
        facts={[
          ["Command", commandLine(command)],
          ["Profile", profile.name],
          ["Sees", profile.sees],
          ["Reaches", profile.reaches],
          ["Ended", run.record.steps.ended.get(index)?.summary],
        ]}
      />
    {:else}
      <ProcessDetail
        process={run.current(item.process)}
        parent={tree.find((above) => above.process.id === item.process.parentId)?.process}
      />
    {/if}
  {/snippet}
</Viewer>

<style>
  .step {
    color: var(--accent);
    font-weight: 600;
  }
  .rule {
    flex: 1;
    border-top: 1px solid var(--line);
  }
</style>
