<script lang="ts">
  import { MARKS, type MarkName } from "./marks";

  /** `quiet` takes the colour away, for what is routine. */
  let { name, quiet = false }: { name: MarkName; quiet?: boolean } = $props();
  const [Icon, tone] = $derived(MARKS[name]);
</script>

<span data-tone={quiet ? "plain" : tone}><Icon size={14} strokeWidth={2.3} />{name}</span>

<style>
  span {
    display: inline-flex;
    flex: none;
    align-items: center;
    gap: 4px;
    width: 74px;
    color: var(--tone);
    font: var(--medium) var(--small) / 1.6 var(--sans);
  }
</style>
