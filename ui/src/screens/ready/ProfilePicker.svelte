<!-- Picking a profile moves nothing: what it grants is told below the list. -->
<script lang="ts">
  import Grants from "../../profiles/Grants.svelte";
  import type { Draft } from "../../state/draft.svelte";
  import { inert } from "../../text";
  import EditProfiles from "./EditProfiles.svelte";
  import ProfileCard from "./ProfileCard.svelte";

  let { draft, onedit }: { draft: Draft; onedit: () => void } = $props();
  const { profiles } = $derived(draft.profiles);
  const picked = $derived(profiles.find(({ name }) => name === draft.profile));
</script>

<section class="stack">
  <div class="head">
    <h2>Profile</h2>
    <EditProfiles onclick={onedit} />
  </div>
  <div class="list stack" role="radiogroup" aria-label="Profile">
    {#each profiles as profile (profile.name)}
      <ProfileCard {profile} checked={profile === picked} onpick={() => (draft.profile = profile.name)} />
    {/each}
  </div>
  {#if picked}
    <div class="grants stack small" role="group" aria-label="Under this profile">
      <p class="wrap">{inert(picked.summary)}</p>
      <Grants profile={picked} />
    </div>
  {/if}
</section>

<style>
  .head {
    display: flex;
    justify-content: space-between;
  }
  .list {
    gap: 4px;
  }
  .grants {
    padding: 4px 2px 0;
  }
</style>
