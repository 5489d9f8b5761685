<script lang="ts">
  type Props = {
    label: string;
    hint: string;
    checked: boolean;
    disabled?: boolean;
    onchange: (checked: boolean) => void;
  };
  let { label, hint, checked, disabled = false, onchange }: Props = $props();
  const id = $props.id();
</script>

<!-- Only the track and the label take a click. -->
<div data-switch>
  <button
    type="button"
    role="switch"
    aria-checked={checked}
    aria-describedby={id}
    {disabled}
    onclick={() => onchange(!checked)}
  >
    <span class="track"></span><strong>{label}</strong>
  </button>
  <p {id} class="muted small wrap">{hint}</p>
</div>

<style>
  button {
    display: flex;
    gap: 10px;
    width: fit-content;
    border-radius: var(--radius-control);
  }
  /* The label of a disabled switch stays readable. */
  button:disabled {
    opacity: 1;
  }
  button:disabled .track {
    opacity: 0.45;
  }
  strong {
    font-weight: var(--medium);
  }
  p {
    margin-left: 42px;
  }
  .track {
    flex: none;
    width: 32px;
    height: 18px;
    margin-top: 1px;
    padding: 2px;
    border-radius: 99px;
    background: var(--edge);
  }
  .track::before {
    content: "";
    display: block;
    width: 14px;
    height: 14px;
    border-radius: 50%;
    background: var(--card);
    transition: translate 0.12s;
  }
  [aria-checked="true"] .track {
    background: var(--accent);
  }
  [aria-checked="true"] .track::before {
    translate: 14px;
  }
</style>
