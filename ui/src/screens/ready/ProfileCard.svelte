<script lang="ts">
  import type { Profile } from "../../model";
  import { inert } from "../../text";

  let { profile, checked, onpick }: { profile: Profile; checked: boolean; onpick: () => void } = $props();
</script>

<label class="choice" data-profile={profile.name} title={inert(profile.summary)}>
  <input type="radio" name="profile" {checked} onchange={onpick} />
  <strong class="clip">{inert(profile.name)}</strong>
  {#if profile.file}<span class="chip" data-tone="plain">yours</span>{/if}
</label>

<style>
  label {
    display: flex;
    align-items: center;
    gap: 6px;
    max-width: 100%;
    height: 28px;
    padding: 0 9px 0 7px;
  }
  strong {
    font-size: var(--small);
  }
</style>
