<script lang="ts">
  import Eye from "@lucide/svelte/icons/eye";
  import Gauge from "@lucide/svelte/icons/gauge";
  import Globe from "@lucide/svelte/icons/globe";
  import type { Profile } from "../../model";
  import { duration, inert, number, size } from "../../text";

  let { profile, checked, onpick }: { profile: Profile; checked: boolean; onpick: () => void } = $props();
  const limits = $derived(profile.limits);
</script>

<label class={["card", { checked }]} data-profile={profile.name}>
  <span class="top">
    <input type="radio" name="profile" {checked} onchange={onpick} />
    <strong class="clip">{inert(profile.name)}</strong>
    {#if profile.file}<span class="chip" data-tone="plain" title={inert(profile.file)}>yours</span>{/if}
    <span class={["summary small", { "muted clip": !checked }]} title={inert(profile.summary)}>
      {inert(profile.summary)}
    </span>
  </span>
  {#if checked}
    <span class="fact"><Eye size={14} aria-label="Sees" />{inert(profile.sees)}</span>
    <span class="fact"><Globe size={14} aria-label="Reaches" />{inert(profile.reaches)}</span>
    <span class="fact">
      <Gauge size={14} aria-label="Limits" />
      {duration(limits.time_ms)}, {size(limits.memory_bytes)} memory, {size(limits.disk_bytes)} disk, {number(
        limits.processes,
      )} processes
    </span>
  {/if}
</label>

<style>
  label {
    display: grid;
    grid-template-columns: minmax(0, 1fr);
    gap: 6px;
    padding: 8px 12px;
    cursor: pointer;
  }
  label:hover {
    border-color: var(--line-strong);
  }
  label.checked {
    border-color: var(--accent);
    box-shadow: 0 0 0 1px var(--accent);
  }
  .top {
    display: flex;
    align-items: center;
    gap: 8px;
  }
  input {
    margin: 0;
  }
  strong {
    flex: none;
    min-width: 72px;
    max-width: 40%;
    font-weight: 620;
  }
  .fact {
    display: flex;
    gap: 8px;
    color: var(--muted);
    font-size: var(--small);
  }
  .fact :global(svg) {
    margin-top: 2px;
  }
</style>
