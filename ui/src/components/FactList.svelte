<!-- Named values. Those without a value are left out. -->
<script lang="ts">
  import CopyableText from "./CopyableText.svelte";

  let { facts }: { facts: [string, string | false | undefined][] } = $props();
</script>

<dl>
  {#each facts as [name, value], index (index)}
    {#if value}
      <dt class="muted">{name}</dt>
      <dd><CopyableText text={value} name="“{name}”" /></dd>
    {/if}
  {/each}
</dl>

<style>
  dl {
    display: grid;
    grid-template-columns: max-content minmax(0, 1fr);
    gap: 4px 16px;
  }
</style>
