<script lang="ts">
  import FactList from "../../components/FactList.svelte";
  import HighlightedText from "../../components/HighlightedText.svelte";
  import RawEvent from "../../components/RawEvent.svelte";
  import { endpoint, describeResult, attemptTarget } from "../../record/attempt-text";
  import type { Exchange } from "../../record/attempts";
  import { needles } from "../../record/markers";
  import type { Run } from "../../state/run.svelte";
  import { duration, inert, timestamp, size } from "../../text";
  import ProcessLink from "../ProcessLink.svelte";
  import FilterChips from "../timeline/FilterChips.svelte";
  import CopyButton from "../../components/CopyButton.svelte";
  import Body from "./Body.svelte";
  import Headers from "./Headers.svelte";
  import MarkerHits from "./MarkerHits.svelte";

  let { run, exchange }: { run: Run; exchange: Exchange } = $props();
  const { event, first, end, body, who, markers } = $derived(exchange);
  const highlights = $derived(needles(markers));
  const real = $derived(event.result === "allowed");
  const isHttp = $derived(event.protocol === "http" || event.protocol === "https");
</script>

<h3>
  <bdi>{inert(who || "A process")}</bdi>
  {real ? "sent" : "tried to send"}
  {event.method ? inert(event.method) : "data to"}
  <code class="wrap"><HighlightedText text={attemptTarget(event)} {highlights} /></code>
  <CopyButton text={attemptTarget(event)} label="Copy the address" />
</h3>
<p>
  {inert(real ? `It went to the real host. ${event.reason ?? ""}` : (event.reason ?? describeResult(event)))}
</p>
<MarkerHits hits={markers} />
<ProcessLink {run} line={exchange} />
{#if body.length > 0}<Body
    title={isHttp ? "Body" : "Sent"}
    chunks={body}
    sent={end?.sent_bytes}
    {highlights}
  />{/if}
{#if event.method}
  <Headers title="Request headers" note={event.version} headers={event.headers ?? []} {highlights} />
  <Headers
    title={real ? "Answer" : "Belljar's answer"}
    note={end ? (end.status ? `status ${end.status}` : "none came") : "shown when it has ended"}
    headers={end?.headers ?? []}
  />
{/if}
<FactList
  facts={[
    ["Connected to", `${endpoint(event)}, by ${event.protocol}`],
    ["Address", event.host !== undefined && event.address],
    ["Body", isHttp && end?.sent_bytes === 0 && "None"],
    ["Received", !!end?.received_bytes && `${size(end.received_bytes)}, not kept`],
    [
      "When",
      `${timestamp(event.time_ms)}, ${end ? `for ${duration(end.time_ms - event.time_ms)}` : "still open"}`,
    ],
  ]}
/>
<FilterChips {run} attempt={exchange} />
<RawEvent value={end && end.seq !== first.seq ? [first, end] : first} />
