<script lang="ts" generics="T">
  import Select from "../components/Select.svelte";

  type Props = {
    label: string;
    hint: string;
    value: T;
    options: [T, string][];
    onchange: (value: T) => void;
  };
  let { hint, ...select }: Props = $props();
</script>

<div>
  <p><strong>{select.label}</strong> <span class="muted small">{hint}</span></p>
  <Select {...select} />
</div>

<style>
  div {
    display: grid;
    grid-template-columns: minmax(0, 1fr) 170px;
    align-items: start;
    gap: 24px;
  }
  p {
    display: grid;
  }
  strong {
    font-weight: var(--medium);
  }
  div :global(select) {
    flex: 1;
  }
</style>
