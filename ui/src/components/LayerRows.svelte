<!-- The sandbox's layers: what each is for, and how it works here. Only a weak one has a mark. -->
<script lang="ts">
  import type { Layer } from "../model";
  import { STATE_WORDS } from "../run/layers";
  import { inert } from "../text";
  import { STATUS_STYLES } from "./status-styles";

  let { layers }: { layers: (Layer & { name: string; purpose?: string })[] } = $props();
</script>

<dl class="small">
  {#each layers as { name, purpose, state, detail }, index (index)}
    {const [Icon, tone] = $derived(STATUS_STYLES[state])}
    <dt>
      {name}
      {#if state !== "on"}<span class="chip" data-tone={tone}>
          <Icon size={12} />{STATE_WORDS[state]}
        </span>{/if}
    </dt>
    <dd>
      {#if purpose}<p>{purpose}</p>{/if}
      <p class="muted wrap">{inert(detail)}</p>
    </dd>
  {/each}
</dl>

<style>
  dl {
    display: grid;
    grid-template-columns: max-content minmax(0, 1fr);
    gap: 8px 14px;
    text-align: left;
  }
  dt {
    display: grid;
    place-content: start;
    justify-items: start;
    font-weight: var(--bold);
  }
</style>
