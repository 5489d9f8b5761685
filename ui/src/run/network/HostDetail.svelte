<script lang="ts">
  import type { AttemptResult, HostLine } from "../../model";
  import FactList from "../../components/FactList.svelte";
  import { trafficStatus } from "../../components/status-styles";
  import CopyButton from "../../components/CopyButton.svelte";
  import { inert, number, size } from "../../text";

  let { host, waiting }: { host: HostLine; waiting: boolean } = $props();
  const { results } = $derived(host);
  const had = (wanted: AttemptResult) => results.some(([result]) => result === wanted);
  const sentence = $derived.by(() => {
    if (had("allowed"))
      return results.length > 1
        ? "Some of this really went to the host. Each row says whether it did."
        : "This really went to the host.";
    if (waiting) return "The program is waiting for your answer about this host.";
    if (host.connections === 0 && results.length === 0)
      return "The program looked this name up, and has not connected to it.";
    return had("faked")
      ? "Belljar answered in this host's place. What the program sent was not passed on."
      : "Nothing that the program sent was passed on to this host.";
  });
</script>

<h3><code class="wrap">{inert(host.name)}</code> <CopyButton text={host.name} label="Copy the host" /></h3>
<p>{sentence}</p>
<FactList
  facts={[
    ["Marker", host.marked && "A decoy or a project's secret was in its name, or addressed to it."],
    ["Results", results.map(([result, total]) => `${number(total)} ${trafficStatus(result)}`).join(", ")],
    ["Connections", host.connections > 0 && number(host.connections)],
    ["Requests", host.requests > 0 && number(host.requests)],
    [
      "Bytes",
      results.length > 0 &&
        `${size(host.sent)} sent and ${size(host.received)} received, not counting URLs, headers or anything still open`,
    ],
  ]}
/>
