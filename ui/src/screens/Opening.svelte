<script lang="ts">
  import Logo from "../parts/Logo.svelte";
  import Note from "../parts/Note.svelte";
  import Spinner from "../parts/Spinner.svelte";
  import type { Desk } from "../state/desk.svelte";
  import type { Job } from "../state/job.svelte";
  import { count, inert } from "../text";

  let { desk, job }: { desk: Desk; job: Job } = $props();
</script>

<main data-screen="opening" aria-busy="true">
  {#if desk.problem}<Note problem={desk.problem} />{/if}
  <Logo size={72} />
  <h1><Spinner size={20} /><span class="clip">Opening {inert(job.name)}</span></h1>
  <p class="muted" role="status">
    {job.unpacked > 0
      ? `${count(job.unpacked, "file")} unpacked so far, in a sandbox. None of its code runs.`
      : "None of its code runs."}
  </p>
  <button class="button" onclick={() => desk.close()}>Cancel</button>
</main>

<style>
  main {
    display: flex;
    flex: 1;
    flex-direction: column;
    align-items: center;
    justify-content: center;
    gap: 14px;
    padding: 28px;
  }
  h1 {
    display: flex;
    align-items: center;
    gap: 10px;
    max-width: 100%;
  }
  p {
    font-variant-numeric: tabular-nums;
  }
</style>
