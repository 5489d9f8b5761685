<!-- System calls one by one or, when all are traced, counted by name. -->
<script lang="ts">
  import Cpu from "@lucide/svelte/icons/cpu";
  import Viewer from "../parts/Viewer.svelte";
  import { meaning } from "../record/glossary";
  import { glossary } from "../state/glossary.svelte";
  import type { Run } from "../state/run.svelte";
  import type { View } from "../state/view.svelte";
  import { count, inert, matcher, number } from "../text";
  import AttemptsPanel from "./AttemptsPanel.svelte";

  let { run, view, onprocess }: { run: Run; view: View; onprocess: (id: number) => void } = $props();
  const all = $derived(
    [...run.record.calls.values()]
      .map((tally) => ({ ...tally }))
      .sort((a, b) => +b.notable - +a.notable || b.calls - a.calls),
  );
  const matches = $derived(matcher(view.text));
  const total = $derived(all.reduce((sum, { calls }) => sum + calls, 0));
  const most = $derived(Math.max(1, ...all.map(({ calls }) => calls)));

  function list(name: string) {
    Object.assign(view, { counted: false, text: name, routine: true, selected: null });
  }
</script>

{#snippet toggle()}
  <button
    class="chip"
    data-tone="accent"
    aria-pressed={view.counted}
    onclick={() => Object.assign(view, { counted: !view.counted, notableOnly: false })}
  >
    by name
  </button>
{/snippet}

{#if run.order.trace_all && view.counted}
  <Viewer
    title="System calls"
    icon={Cpu}
    {view}
    {total}
    items={all.filter(({ name }) => matches(name))}
    key={({ name }) => name}
    empty="No call seen."
    tail={false}
    chips={toggle}
  >
    {#snippet row({ name, calls, refused, notable })}
      <span class="name mono clip">{inert(name)}</span>
      <span class="bar"><span style:width="{(100 * calls) / most}%"></span></span>
      {#if refused > 0}<span class="chip" data-tone={notable ? "alert" : "plain"}>
          {number(refused)} blocked
        </span>{/if}
      <span class="calls">{number(calls)}</span>
    {/snippet}
    {#snippet detail({ name, calls, refused })}
      <h3>
        <code>{inert(name)}</code> was called {count(calls, "time")}, and blocked {count(refused, "time")}.
      </h3>
      <p class="muted">{meaning(glossary().syscalls, name)}</p>
      <p><button class="button" onclick={() => list(name)}>Show each call</button></p>
    {/snippet}
  </Viewer>
{:else}
  <AttemptsPanel
    {run}
    stream="syscalls"
    {view}
    {onprocess}
    extra={run.order.trace_all ? toggle : undefined}
  />
{/if}

<style>
  .name {
    width: 140px;
  }
  .bar {
    flex: 1;
  }
  .bar span {
    display: block;
    min-width: 2px;
    height: 6px;
    border-radius: 3px;
    background: var(--accent);
    opacity: 0.55;
  }
  .calls {
    min-width: 56px;
    text-align: right;
  }
</style>
