<!-- Asks about a host that the program is waiting for. It never takes the keyboard focus from the terminal. -->
<script lang="ts">
  import MessageCircleQuestion from "@lucide/svelte/icons/message-circle-question-mark";
  import { onMount } from "svelte";
  import { STATUS_STYLES } from "../../components/status-styles";
  import type { HostChoice } from "../../model";
  import type { OpenQuestion } from "../../record/questions";
  import { inert } from "../../text";

  let { question, onanswer }: { question: OpenQuestion; onanswer: (choice: HostChoice) => void } = $props();

  /** After the card appears or moves, a click within this time was aimed at what was there before. */
  const CLICK_GUARD_MS = 800;
  let buttons: HTMLElement;
  let top: number | null = null;
  let now = $state(performance.now());
  let movedAt = $state(performance.now());
  const armed = $derived(now - movedAt >= CLICK_GUARD_MS);
  const left = $derived(Math.max(0, question.deadline - now));
  const choices = $derived([
    ["allow", question.downloads_only ? "Allow downloads for this run" : "Allow for this run", "real"],
    ["deny", "Deny", "blocked"],
    ["fake", "Feed it a fake", "faked"],
  ] as const);

  function tick() {
    now = performance.now();
    const current = Math.round(buttons.getBoundingClientRect().top);
    if (current !== top) [top, movedAt] = [current, now];
  }

  function choose(choice: HostChoice) {
    tick();
    if (armed) onanswer(choice);
  }

  onMount(() => {
    const timer = setInterval(tick, 100);
    return () => clearInterval(timer);
  });
</script>

<section class="card prompt" data-tone="warn" aria-label="Question about {inert(question.host)}">
  <span class="icon"><MessageCircleQuestion size={16} /></span>
  <div class="question" role="presentation" onmousedown={(event) => event.preventDefault()}>
    <div>
      <h2 class="wrap"><span role="alert">{inert(question.text)}</span></h2>
      <p class="muted small">
        {question.downloads_only
          ? "If you allow it, only requests that look like downloads go there. Their URLs can still carry data."
          : "If you allow it, the program can send this host anything it can read."}
        <span class="left">Denied in {Math.ceil(left / 1000)} s.</span>
      </p>
    </div>
    <div class="actions" bind:this={buttons}>
      {#each choices as [choice, label, mark] (choice)}
        {const [Icon, tone] = $derived(STATUS_STYLES[mark])}
        <button class="button" disabled={!armed} onclick={() => choose(choice)}>
          <span class="mark" data-tone={tone}><Icon size={14} /></span>{label}
        </button>
      {/each}
    </div>
  </div>
  <span class="fuse" style:width="{Math.round((100 * left) / question.timeout_ms)}%"></span>
</section>

<style>
  section {
    position: relative;
    overflow: hidden;
    border-color: var(--tone);
  }
  .question {
    display: flex;
    flex-wrap: wrap;
    align-items: center;
    gap: 8px 16px;
  }
  .question > :first-child {
    flex: 1 1 340px;
    min-width: 0;
  }
  button:disabled {
    pointer-events: none;
  }
  .mark {
    display: flex;
    color: var(--tone);
  }
  .left {
    display: block;
    color: var(--tone);
    font-variant-numeric: tabular-nums;
    font-weight: var(--medium);
  }
  .fuse {
    position: absolute;
    bottom: 0;
    left: 0;
    height: 3px;
    background: var(--tone);
    opacity: 0.6;
  }
</style>
