<!-- Whether the sandbox works on this machine. Each layer was tried for real, and a weak one is never folded away. -->
<script lang="ts">
  import type { Diagnosis } from "../model";
  import Alert from "../components/Alert.svelte";
  import LayerRows from "../components/LayerRows.svelte";
  import { STATE_WORDS, layerWords } from "../run/layers";

  let { diagnosis, onretry }: { diagnosis: Diagnosis | null; onretry: () => void } = $props();
  const checks = $derived(diagnosis?.checks.map((check) => ({ ...check, ...layerWords(check.name) })) ?? []);
  const weak = $derived(checks.filter(({ state }) => state !== "on"));
  const isWeaker = $derived(weak.some(({ purpose }) => purpose));
</script>

<section class="stack" aria-label="This machine">
  {#if diagnosis}
    {#if !diagnosis.ok}<h2>Belljar can't build a sandbox on this machine, so it will run nothing.</h2>{/if}
    {#each weak as { name, purpose, state, detail, remedy }, index (index)}
      {const problem = $derived(
        purpose
          ? {
              message: `The sandbox's ${name.toLowerCase()} is ${STATE_WORDS[state]} on this machine.`,
              remedy: `${detail} ${remedy ?? ""}`,
            }
          : { message: `${name}: ${detail}`, remedy },
      )}
      <Alert {problem} tone={diagnosis.ok ? "warn" : "alert"} />
    {/each}
    {#if weak.length > 0}<p><button class="link" onclick={onretry}>Check again</button></p>{/if}
    {#if diagnosis.ok}
      <details>
        <summary>
          The sandbox works on this machine{isWeaker ? ", with less protection than it could have" : ""}.
          <span class="link">What it does</span>
        </summary>
        <div class="card"><LayerRows layers={checks} /></div>
      </details>
    {/if}
  {:else}
    <p class="muted">Checking that the sandbox works on this machine…</p>
  {/if}
  <p class="muted small">
    The sandbox shares this machine's Linux kernel. For code that may attack Linux itself, use a virtual
    machine.
  </p>
</section>

<style>
  section {
    gap: 6px;
    text-align: center;
  }
  summary {
    width: fit-content;
    margin: auto;
    border-radius: var(--radius-mark);
  }
  .card {
    margin: 8px 0 4px;
    padding: 12px 16px;
  }
</style>
