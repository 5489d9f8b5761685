<!-- The list of profiles. The chosen one is described below the list, so that choosing moves nothing. -->
<script lang="ts">
  import AccessSummary from "../../profiles/AccessSummary.svelte";
  import type { RunDraft } from "../../state/draft.svelte";
  import { inert } from "../../text";
  import EditProfiles from "./EditProfiles.svelte";
  import ProfileCard from "./ProfileCard.svelte";

  let { draft, onedit }: { draft: RunDraft; onedit: () => void } = $props();
  const { profiles } = $derived(draft.profiles);
  const picked = $derived(profiles.find(({ name }) => name === draft.profile));
</script>

<section class="stack">
  <div class="head">
    <h3>Profile</h3>
    <EditProfiles onclick={onedit} />
  </div>
  <div class="list" role="radiogroup" aria-label="Profile">
    {#each profiles as profile (profile.name)}
      <ProfileCard {profile} checked={profile === picked} onpick={() => (draft.profile = profile.name)} />
    {/each}
  </div>
  {#if picked}
    <div class="grants stack small" role="group" aria-label="Under this profile">
      <p class="wrap">{inert(picked.summary)}</p>
      <AccessSummary profile={picked} />
    </div>
  {/if}
</section>

<style>
  .head {
    display: flex;
    justify-content: space-between;
  }
  .list {
    display: flex;
    flex-wrap: wrap;
    gap: 6px;
  }
  .grants {
    padding: 4px 2px 0;
  }
</style>
