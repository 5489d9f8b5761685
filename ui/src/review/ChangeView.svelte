<script lang="ts">
  import type { Problem } from "../model";
  import Blank from "../parts/Blank.svelte";
  import Facts from "../parts/Facts.svelte";
  import Mark from "../parts/Mark.svelte";
  import Note from "../parts/Note.svelte";
  import { scrollable } from "../parts/scrollable";
  import { diff } from "../shell";
  import type { Review } from "../state/review.svelte";
  import type { Run } from "../state/run.svelte";
  import type { Node } from "../stored/tree";
  import { fileFacts } from "../stored/words";
  import { count, inert } from "../text";
  import Author from "./Author.svelte";
  import Contents from "./Contents.svelte";

  let { run, review, node }: { run: Run; review: Review; node: Node } = $props();
  const { path, name, depth, change, children, leaves, bulk } = $derived(node);
  const checked = $derived(review.checked(node));
</script>

<header>
  {#if change}<Mark name={change.change} />{/if}
  <h2 {@attach scrollable} class={["wrap", { mono: depth }]}>{inert(depth ? path : name)}</h2>
  <label class="small">
    <input
      type="checkbox"
      checked={checked === true}
      indeterminate={checked === "mixed"}
      onchange={() => review.tick(node)}
    />Keep
  </label>
</header>
<div class="about stack">
  {#if children.length > 0}
    <p>{count(leaves, "change")} in it. {bulk ? "Tools fill such folders, so it starts folded." : ""}</p>
  {/if}
  {#if /^(~\/|~$|\/)/.test(path)}<p class="muted">This is the sandbox's own, not this machine's.</p>{/if}
  {#if change}<Author {run} by={change.by} />{/if}
</div>
{#if change}
  {#await diff(review.run, path)}
    <Blank busy>Reading it…</Blank>
  {:then file}
    <div class="about facts small" {@attach scrollable}><Facts facts={fileFacts(file)} /></div>
    <Contents {file} />
  {:catch problem}
    <div class="about"><Note problem={problem as Problem} tone="alert" /></div>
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
    padding: 9px 14px;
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
