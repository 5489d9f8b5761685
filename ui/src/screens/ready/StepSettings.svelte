<!-- A step's profile, time bound and user. -->
<script lang="ts">
  import type { PlanStep, Profile } from "../../model";
  import Select from "../../components/Select.svelte";
  import { duration, inert } from "../../text";

  type Props = {
    name: string;
    step: PlanStep;
    profiles: Profile[];
    onchange: (change: Partial<PlanStep>) => void;
  };
  let { name, step, profiles, onchange }: Props = $props();
  const USUAL = [5, 10, 20, 30, 60, 120, 300, 600].map((seconds) => seconds * 1000);
  const bounds = $derived(
    step.bound_ms === null || USUAL.includes(step.bound_ms)
      ? USUAL
      : [...USUAL, step.bound_ms].sort((a, b) => a - b),
  );
  const profile = $derived(profiles.find(({ name }) => name === step.profile));
</script>

<div>
  <Select
    label="Profile of {name}"
    title={profile && inert(`${profile.summary} It sees: ${profile.sees}`)}
    value={step.profile}
    options={profiles.map(({ name }) => [name, `${name} profile`])}
    onchange={(profile) => onchange({ profile })}
  />
  <Select
    label="Time bound of {name}"
    title="A step that reaches this time counts as finished"
    value={step.bound_ms}
    options={[
      [null, "until it ends"],
      ...bounds.map((ms): [number, string] => [ms, `for up to ${duration(ms)}`]),
    ]}
    onchange={(bound_ms) => onchange({ bound_ms })}
  />
  <Select
    label="User of {name}"
    title="A pretended root has a stand-in for sudo and throwaway system folders, and no real privilege"
    value={step.pretend_root ? "root" : "user"}
    options={[
      ["user", "as a user"],
      ["root", "as a pretended root"],
    ]}
    onchange={(user) => onchange({ pretend_root: user === "root" })}
  />
</div>

<style>
  div {
    display: flex;
    flex-wrap: wrap;
    align-items: center;
    gap: 6px;
  }
</style>
