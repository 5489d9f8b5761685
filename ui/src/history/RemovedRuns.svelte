<!-- The runs that were recently removed to make room. -->
<script lang="ts">
  import type { RemovedRun } from "../model";
  import ShowMoreList from "../components/ShowMoreList.svelte";
  import { scrollable } from "../components/scrollable";
  import { date } from "../stored/format";
  import { baseName, count, inert } from "../text";

  let { removed }: { removed: RemovedRun[] } = $props();
</script>

<details>
  <summary>{count(removed.length, "run")} removed to make room in the last 7 days</summary>
  <div class="stack" {@attach scrollable}>
    <ShowMoreList items={removed} first={20}>
      {#snippet row({ id, path, reason, removed_at_ms })}
        <p class="wrap" title="Run {id}">
          {inert(baseName(path))} <span class="muted">{reason}, removed {date(removed_at_ms)}</span>
        </p>
      {/snippet}
    </ShowMoreList>
  </div>
</details>

<style>
  details {
    padding: 9px 20px;
    border-top: 1px solid var(--line);
    background: var(--card);
  }
  summary {
    cursor: pointer;
  }
  div {
    gap: 4px;
    max-height: 20vh;
    margin-top: 8px;
    overflow: auto;
  }
</style>
