<script lang="ts">
  import type { ChangeRow, Problem } from "../model";
  import ChangedArtifact from "../artifacts/ChangedArtifact.svelte";
  import EmptyState from "../components/EmptyState.svelte";
  import EnlargeButton from "../components/EnlargeButton.svelte";
  import StatusBadge from "../components/StatusBadge.svelte";
  import Alert from "../components/Alert.svelte";
  import { scrollable } from "../components/scrollable";
  import { contextMenu } from "../menus/context-menu";
  import { diff } from "../shell";
  import type { ReviewState } from "../state/review.svelte";
  import type { Run } from "../state/run.svelte";
  import { count, inert } from "../text";
  import AuthorLink from "./AuthorLink.svelte";
  import { rowTitle } from "./change-text";
  import DiffView from "./DiffView.svelte";
  import FileFacts from "./FileFacts.svelte";

  let { run, review, node }: { run: Run; review: ReviewState; node: ChangeRow } = $props();
  const { path, depth, change, has_children, leaves, bulk } = $derived(node);
  const changedPath = $derived(change?.path ?? path);
  const checked = $derived(review.checked(node));
</script>

<header {@attach contextMenu(() => ({ text: path, label: "Copy the path" }))}>
  {#if change}<StatusBadge name={change.change} />{/if}
  <h2 {@attach scrollable} class={["wrap", { mono: depth }]}>{inert(rowTitle(node))}</h2>
  <label class="small">
    <input
      type="checkbox"
      checked={checked === true}
      indeterminate={checked === "mixed"}
      onchange={() => review.tick(node)}
    />Keep
  </label>
  <EnlargeButton name="Change" />
</header>
<div class="about stack">
  {#if has_children}
    <p>{count(leaves, "change")} in it. {bulk ? "Tools generate this folder, so it starts folded." : ""}</p>
  {/if}
  {#if /^(~\/|~$|\/)/.test(path)}<p class="muted">
      This path is inside the sandbox, not on this machine.
    </p>{/if}
  {#if change}<AuthorLink {run} by={change.by} />{/if}
</div>
{#if change}
  {#await diff(review.run, changedPath)}
    <EmptyState busy>Reading it…</EmptyState>
  {:then file}
    <div class="about facts" {@attach scrollable}><FileFacts {file} /></div>
    <ChangedArtifact run={review.run} {file}><DiffView {file} /></ChangedArtifact>
  {:catch problem}
    <div class="about"><Alert problem={problem as Problem} tone="alert" /></div>
  {/await}
{/if}

<style>
  header,
  label {
    display: flex;
    align-items: center;
    gap: 8px;
  }
  header {
    flex: none;
    min-height: 32px;
    padding: 0 4px 0 14px;
    border-bottom: 1px solid var(--line);
  }
  h2 {
    flex: 1;
    max-height: 72px;
    overflow: auto;
    font-size: var(--body);
  }
  label {
    gap: 4px;
    font-weight: var(--medium);
  }
  .about {
    gap: 4px;
    padding: 10px 14px 0;
  }
  .facts {
    flex: none;
    max-height: 40%;
    padding-block: 6px 12px;
    overflow: auto;
  }
</style>
