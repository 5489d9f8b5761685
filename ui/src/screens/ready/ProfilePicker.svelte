<script lang="ts">
  import type { Draft } from "../../state/draft.svelte";
  import ProfileCard from "./ProfileCard.svelte";

  let { draft }: { draft: Draft } = $props();
</script>

<section class="stack">
  <h2>Profile</h2>
  <div class="stack" role="radiogroup" aria-label="Profile">
    {#each draft.profiles.profiles as profile, index (index)}
      <ProfileCard
        {profile}
        checked={profile.name === draft.profile}
        onpick={() => (draft.profile = profile.name)}
      />
    {/each}
  </div>
</section>

<style>
  div {
    gap: 6px;
  }
</style>
