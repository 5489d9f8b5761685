<script lang="ts">
  import { inert } from "../../text";

  let { title, note, headers }: { title: string; note?: string; headers: [string, string][] } = $props();
</script>

<h4>{title} <span class="muted small">{inert(note ?? "")}</span></h4>
{#if headers.length > 0}
  <ul class="sheet mono" aria-label={title}>
    {#each headers as [name, value], index (index)}
      <li class="wrap"><span class="muted">{inert(name)}:</span> <bdi>{inert(value)}</bdi></li>
    {/each}
  </ul>
{/if}

<style>
  h4 span {
    margin-left: 4px;
    font-weight: 400;
  }
  li {
    padding-left: 2ch;
    text-indent: -2ch;
  }
</style>
