<script lang="ts">
  import ChevronDown from "@lucide/svelte/icons/chevron-down";
  import ChevronRight from "@lucide/svelte/icons/chevron-right";
  import type { PackageCode, RunSubject } from "../model";
  import { CAPABILITIES, nameOf, placesOf, stateOf, unlistedPlaces } from "../record/code";
  import { count, inert } from "../text";
  import PlaceList from "./PlaceList.svelte";
  import SeenMark from "./SeenMark.svelte";

  let { subject, code }: { subject: RunSubject; code: PackageCode } = $props();
  let open = $state(false);
  const Chevron = $derived(open ? ChevronDown : ChevronRight);
  const unlisted = $derived(unlistedPlaces(code));
</script>

<tr class="row">
  <th scope="row">
    <button
      class={["link", { mono: code.name !== null }]}
      aria-expanded={open}
      onclick={() => (open = !open)}
    >
      <Chevron size={14} /><span class="wrap">{inert(nameOf(code))}</span>
    </button>
  </th>
  {#each CAPABILITIES as { capability } (capability)}
    {const word = $derived(stateOf(code, capability))}
    <td>
      {#if word}<SeenMark {word} isSeen={word === "did"} />{:else}<span class="muted">–</span>{/if}
    </td>
  {/each}
</tr>
{#if open}
  <tr>
    <td colspan={CAPABILITIES.length + 1}>
      <div class="stack">
        <p class="muted wrap">
          Read {count(code.files, "file")}{code.folder && ` in ${inert(code.folder)}`}.
          {#if code.places.length + unlisted === 0}No sensitive place was found by reading.{/if}
        </p>
        <PlaceList {subject} places={placesOf(code)} />
        {#if unlisted > 0}<p class="muted">Only counted: {count(unlisted, "more place")}.</p>{/if}
      </div>
    </td>
  </tr>
{/if}

<style>
  .row > * {
    padding: 6px 8px 6px 0;
    border-top: 1px solid var(--line);
    text-align: left;
  }
  button {
    gap: 2px;
  }
  div {
    padding: 0 0 12px 16px;
  }
</style>
