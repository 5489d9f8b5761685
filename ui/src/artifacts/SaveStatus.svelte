<!-- What came of pressing Save: a question, a problem, or where the file went. -->
<script lang="ts">
  import Alert from "../components/Alert.svelte";
  import { inert } from "../text";
  import type { ArtifactView } from "./artifact-view.svelte";

  let { view }: { view: ArtifactView } = $props();
  const DANGER = {
    message: "This run was found dangerous.",
    remedy: "Its file may attack the program that opens it, outside the sandbox.",
  };
</script>

{#if view.isConfirming}
  <div>
    <Alert problem={DANGER} tone="alert" ondismiss={() => (view.isConfirming = false)}>
      <button class="link" onclick={() => view.save(true)}>Save it anyway…</button>
    </Alert>
  </div>
{:else if view.saveProblem}
  <div><Alert problem={view.saveProblem} tone="alert" ondismiss={() => (view.saveProblem = null)} /></div>
{:else if view.savedTo}
  <div class="small" role="status">
    Saved as <code class="wrap">{inert(view.savedTo)}</code>, just as the program wrote it.
  </div>
{/if}

<style>
  div {
    padding: 0 10px 8px;
  }
</style>
