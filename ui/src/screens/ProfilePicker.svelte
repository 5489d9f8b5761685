<script lang="ts">
  import Note from "../parts/Note.svelte";
  import type { Draft } from "../state/draft.svelte";
  import ProfileCard from "./ProfileCard.svelte";

  let { draft }: { draft: Draft } = $props();
</script>

<section class="stack">
  <h2>Profile</h2>
  <div role="radiogroup" aria-label="Profile">
    {#each draft.profiles.profiles as profile, index (index)}
      <ProfileCard
        {profile}
        checked={profile.name === draft.profile}
        onpick={() => draft.pick(profile.name)}
      />
    {/each}
  </div>
  {#each draft.profiles.problems as problem, index (index)}<Note {problem} />{/each}
</section>

<style>
  div {
    display: grid;
    grid-template-columns: repeat(auto-fill, minmax(330px, 1fr));
    gap: var(--gap);
  }
</style>
