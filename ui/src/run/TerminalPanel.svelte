<script lang="ts">
  import SquareTerminal from "@lucide/svelte/icons/square-terminal";
  import { onMount } from "svelte";
  import EnlargeButton from "../components/EnlargeButton.svelte";
  import type { Run } from "../state/run.svelte";
  import { SCROLLBACK } from "../terminal/options";
  import { number } from "../text";

  let { run }: { run: Run } = $props();
  let element: HTMLElement;

  // The run's OpenItem starts and releases it, not this panel: the run goes on while another item is shown.
  onMount(() => run.terminal.show(element));

  let highlighted = $state(false);
  $effect(() => {
    // The terminal is laid out afresh when the run ends.
    void run.report;
    highlighted = run.terminal.highlight(run.timeline.period);
  });

  const hint = $derived.by(() => {
    if (run.phase === "starting") return "Building the sandbox…";
    if (highlighted) return "Highlighted: what any process printed in that time.";
    if (run.timeline.period) return "Nothing here was printed in that time.";
    if (run.layout.selection.search.trim()) return "The Timeline shows the output that matches.";
    if (run.record && run.terminal.full) return `Only the last ${number(SCROLLBACK)} lines are held here.`;
    if (run.report?.usage.output_bytes === 0) return "The program printed nothing.";
    if (run.phase === "done") return "";
    if (run.record.steps.current?.pass) return "Belljar gives a pass its input. F6 leaves the terminal.";
    if (run.frontendName) return "Its input comes from whoever started it. F6 leaves the terminal.";
    return "The program reads what you type here. Don't type passwords. F6 leaves the terminal.";
  });
</script>

<section aria-label="Terminal">
  <header>
    <SquareTerminal size={16} color="var(--accent)" />
    <h2>Terminal</h2>
    <p class="small clip" title={hint}>{hint}</p>
    <EnlargeButton name="Terminal" />
  </header>
  <div bind:this={element}></div>
</section>

<style>
  section {
    display: flex;
    flex-direction: column;
    overflow: hidden;
    border: 1px solid #263a43;
    border-radius: var(--radius);
    background: var(--terminal);
    color: #e2ecef;
    --muted: #93a8b0;
    --hover: #1f323b;
    --accent: #6ccbdc;
  }
  header {
    display: flex;
    flex: none;
    align-items: center;
    gap: 8px;
    height: 32px;
    padding: 0 4px 0 12px;
    border-bottom: 1px solid #1d2e36;
  }
  p {
    margin-left: auto;
    color: var(--muted);
  }
  div {
    flex: 1;
    min-height: 0;
    margin: 6px 2px 4px 12px;
    overflow: hidden;
  }
  div :global(.xterm-viewport) {
    background: none;
    overflow: hidden;
  }
</style>
