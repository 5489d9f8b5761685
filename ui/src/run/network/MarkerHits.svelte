<!-- The decoys and project secrets that a message carried, and how they were encoded. -->
<script lang="ts">
  import KeyRound from "@lucide/svelte/icons/key-round";
  import type { MarkerHit, MarkerPlace } from "../../model";
  import ShowMoreList from "../../components/ShowMoreList.svelte";
  import HighlightedText from "../../components/HighlightedText.svelte";
  import { contextMenu } from "../../menus/context-menu";
  import { inert } from "../../text";

  let { hits }: { hits: MarkerHit[] } = $props();
  const PLACES: Record<MarkerPlace, string> = {
    name: "The host's name carries",
    url: "The URL carries",
    login: "The Authorization header carries",
    header: "A header carries",
    body: "The body carries",
    pieces: "This and earlier messages together carry",
  };
</script>

<ShowMoreList items={hits} first={3}>
  {#snippet row({ decoy, what, place, encodings, marker, context })}
    <div class="marker stack" role="group" aria-label="Marker">
      <p class="top">
        <KeyRound size={14} />
        {#if decoy.startsWith("project-")}
          <strong>{PLACES[place]} {inert(what)}</strong>
        {:else}
          <strong title="The decoy {inert(decoy)}">{PLACES[place]} {inert(what)} (a decoy)</strong>
        {/if}
      </p>
      <p class="muted small">
        {encodings.length > 0 ? `After undoing ${inert(encodings.join(", then "))}:` : "In plain text:"}
      </p>
      <pre class="sheet wrap" {@attach contextMenu(() => ({ text: context, lines: true }))}><HighlightedText
          text={context}
          highlights={[marker]}
          lines
        /></pre>
    </div>
  {/snippet}
</ShowMoreList>

<style>
  .marker {
    gap: 4px;
    padding: 9px 10px 10px;
    border-radius: var(--radius-control);
    background: var(--alert-soft);
  }
  .top {
    display: flex;
    align-items: center;
    gap: 6px;
    color: var(--alert);
  }
  strong {
    font-weight: var(--bold);
  }
  pre {
    border: 0;
  }
</style>
