<!-- A step: its command, and what its profile allows. Its settings are folded away. -->
<script lang="ts">
  import ArrowDown from "@lucide/svelte/icons/arrow-down";
  import ArrowUp from "@lucide/svelte/icons/arrow-up";
  import Sliders from "@lucide/svelte/icons/sliders-horizontal";
  import Trash from "@lucide/svelte/icons/trash-2";
  import type { Profile } from "../../model";
  import type { Plan, EditableStep } from "../../state/plan.svelte";
  import { duration, inert } from "../../text";
  import StepCommandField from "./StepCommandField.svelte";
  import StepSettings from "./StepSettings.svelte";

  /** `isProfileShown` says that the profile is described below the plan. */
  type Props = { plan: Plan; row: EditableStep; index: number; profiles: Profile[]; isProfileShown: boolean };
  let { plan, row, index, profiles, isProfileShown }: Props = $props();
  let isOpen = $state(false);
  const name = $derived(`step ${index + 1}`);
  const profile = $derived(profiles.find(({ name }) => name === row.profile));
  const settings = $derived(
    [
      `${row.profile} profile`,
      row.bound_ms !== null && `for up to ${duration(row.bound_ms)}`,
      row.pretend_root && "as a pretended root",
    ].filter(Boolean),
  );
  const actions = $derived([
    [`Move ${name} up`, ArrowUp, index === 0, () => plan.move(index, -1)],
    [`Move ${name} down`, ArrowDown, index === plan.rows.length - 1, () => plan.move(index, 1)],
    [`Remove ${name}`, Trash, false, () => plan.remove(index)],
  ] as const);
</script>

<li class="stack">
  <div>
    <span class="number small">{index + 1}</span>
    <h3 class="clip">{row.line === row.proposed ? inert(row.label) : "Your command"}</h3>
    {#each isOpen ? actions : [] as [label, Icon, disabled, onclick], place (place)}
      <button class="icon-button" aria-label={label} title={label} {disabled} {onclick}>
        <Icon size={14} />
      </button>
    {/each}
    <button
      class="icon-button"
      aria-label="Settings of {name}"
      title="Change its profile, time or place"
      aria-expanded={isOpen}
      onclick={() => (isOpen = !isOpen)}
    >
      <Sliders size={14} />
    </button>
  </div>
  <StepCommandField
    label="Command of {name}"
    line={row.line}
    oninput={(line) => plan.edit(index, { line })}
  />
  {#if isOpen}<StepSettings
      {name}
      step={row}
      {profiles}
      onchange={(change) => plan.edit(index, change)}
    />{/if}
  <p class="muted small wrap" title={profile && inert(`It sees: ${profile.sees}`)}>
    <strong>{inert(settings.join(", "))}.</strong>
    {isProfileShown ? "" : inert(profile?.reaches ?? "")}
  </p>
</li>

<style>
  li {
    gap: 4px;
    padding-left: 28px;
  }
  div {
    display: flex;
    align-items: center;
    margin: 0 0 -2px -28px;
  }
  .number {
    display: grid;
    flex: none;
    place-items: center;
    width: 20px;
    height: 20px;
    margin-right: 8px;
    border-radius: 50%;
    background: var(--accent-soft);
    color: var(--accent);
    font-weight: var(--bold);
  }
  h3 {
    flex: 1;
  }
  [aria-expanded="true"] {
    background: var(--accent-soft);
    color: var(--accent);
  }
  p {
    white-space: normal;
  }
  strong {
    font-weight: var(--medium);
  }
</style>
