<script lang="ts">
  import type { Profile } from "../../model";
  import { inert } from "../../text";

  let { profile, checked, onpick }: { profile: Profile; checked: boolean; onpick: () => void } = $props();
</script>

<label class="choice" data-profile={profile.name} title={inert(profile.summary)}>
  <input type="radio" name="profile" {checked} onchange={onpick} />
  <strong class="clip">{inert(profile.name)}</strong>
  {#if profile.file}<span class="chip" data-tone="plain">yours</span>{/if}
  <span class="muted small clip">{inert(profile.summary)}</span>
</label>

<style>
  label {
    display: flex;
    align-items: center;
    gap: 8px;
    height: 34px;
    padding: 0 12px;
  }
  strong {
    flex: none;
    min-width: 72px;
    max-width: 40%;
  }
</style>
