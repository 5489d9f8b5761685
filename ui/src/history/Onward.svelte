<!-- Where a finished run can lead. -->
<script lang="ts">
  import Columns from "@lucide/svelte/icons/columns-2";
  import GitBranch from "@lucide/svelte/icons/git-branch";
  import Sliders from "@lucide/svelte/icons/sliders-horizontal";
  import type { Outcome } from "../model";
  import { proposeProfile } from "../profiles/visit";
  import type { Desk } from "../state/desk.svelte";

  let { desk, id, outcome }: { desk: Desk; id: string; outcome: Outcome | null } = $props();
  const cutOff = $derived(outcome?.kind === "interrupted");
</script>

<button
  class="button"
  disabled={cutOff}
  title={cutOff
    ? "It was cut off, so its files may be half written."
    : "Start a new run on the files it left"}
  onclick={() => desk.continueFrom(id)}
>
  <GitBranch size={16} />Continue from here
</button>
<button class="button" onclick={() => desk.compare(id)}><Columns size={16} />Compare…</button>
<button
  class="button"
  title="Make a profile from this run: the narrowest that would have worked"
  onclick={() => proposeProfile(desk, id)}
>
  <Sliders size={16} />Make a profile…
</button>
