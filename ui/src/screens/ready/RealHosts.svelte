<!-- The real hosts under one profile, and what becomes of the rest. -->
<script lang="ts">
  import Globe from "@lucide/svelte/icons/globe";
  import type { NetworkMode, ReachableHosts } from "../../model";
  import CopyButton from "../../components/CopyButton.svelte";
  import { contextMenu } from "../../menus/context-menu";
  import { inert } from "../../text";

  /** `profileName` names the profile, where the run has several. */
  let {
    reachable,
    mode,
    profileName,
  }: { reachable: ReachableHosts; mode?: NetworkMode; profileName: string | null } = $props();
  const { hosts, notices } = $derived(reachable);
  const heading = $derived.by(() => {
    if (profileName === null)
      return hosts.length ? "This run can really reach" : "No real host is reached without your consent";
    return `Under ${profileName}, ${hosts.length ? "it can really reach" : "no real host is reached without your consent"}`;
  });
  const others = $derived.by(() => {
    const every = hosts.length ? "every other host" : "every host";
    if (mode === "ask") return `You are asked about ${every}.`;
    const unsure = notices.some(({ code }) => code === "registry");
    return `Belljar ${mode === "fake" ? "fakes" : "blocks"} ${every}${unsure ? ", but asks about what looks like a download" : ""}.`;
  });
</script>

<div>
  <h2><Globe size={16} />{inert(heading)}</h2>
  {#if hosts.length > 0}<CopyButton
      text={hosts.map(({ host }) => inert(host)).join("\n")}
      label="Copy these hosts"
      lines
    />{/if}
  {#each hosts as { host, purpose }, index (index)}
    <span class="small" {@attach contextMenu(() => ({ text: host, label: "Copy host" }))}>
      <code class="wrap">{inert(host)}</code>
      {inert(purpose)}
    </span>
  {/each}
  <p class="muted small">{others}</p>
</div>

<style>
  div {
    display: flex;
    flex-wrap: wrap;
    align-items: center;
    gap: 2px 8px;
    min-height: 26px;
  }
  h2 {
    display: flex;
    flex: 1 1 calc(100% - 40px);
    gap: 8px;
  }
  h2 :global(svg) {
    margin-top: 2px;
    color: var(--accent);
  }
  span {
    padding: 3px 9px;
    border-radius: var(--radius-control);
    background: var(--accent-soft);
    color: var(--muted);
  }
  code {
    margin-right: 3px;
    color: var(--ink);
  }
</style>
