<script lang="ts">
  import Facts from "../../parts/Facts.svelte";
  import Marked from "../../parts/Marked.svelte";
  import Raw from "../../parts/Raw.svelte";
  import { endpoint, outcome, subject } from "../../record/describe";
  import type { Exchange } from "../../record/attempts";
  import { needles } from "../../record/markers";
  import type { Run } from "../../state/run.svelte";
  import { duration, inert, moment, size } from "../../text";
  import ProcessLink from "../ProcessLink.svelte";
  import Narrow from "../timeline/Narrow.svelte";
  import Body from "./Body.svelte";
  import Headers from "./Headers.svelte";
  import Markers from "./Markers.svelte";

  let { run, exchange }: { run: Run; exchange: Exchange } = $props();
  const { event, first, end, body, who, markers } = $derived(exchange);
  const sought = $derived(needles(markers));
  const real = $derived(event.result === "allowed");
  const isHttp = $derived(event.protocol === "http" || event.protocol === "https");
</script>

<h3>
  <bdi>{inert(who || "A process")}</bdi>
  {real ? "sent" : "tried to send"}
  {event.method ? inert(event.method) : "data to"}
  <code class="wrap"><Marked text={subject(event)} {sought} /></code>
</h3>
<p>{inert(real ? `It went to the real host. ${event.reason ?? ""}` : (event.reason ?? outcome(event)))}</p>
<Markers hits={markers} />
<ProcessLink {run} line={exchange} />
{#if body.length > 0}<Body
    title={isHttp ? "Body" : "Sent"}
    chunks={body}
    sent={end?.sent_bytes}
    {sought}
  />{/if}
{#if event.method}
  <Headers title="Request headers" note={event.version} headers={event.headers ?? []} {sought} />
  <Headers
    title={real ? "Answer" : "Belljar's answer"}
    note={end ? (end.status ? `status ${end.status}` : "none came") : "shown when it has ended"}
    headers={end?.headers ?? []}
  />
{/if}
<Facts
  facts={[
    ["Connected to", `${endpoint(event)}, by ${event.protocol}`],
    ["Address", event.host !== undefined && event.address],
    ["Body", isHttp && end?.sent_bytes === 0 && "None"],
    ["Received", !!end?.received_bytes && `${size(end.received_bytes)}, not kept`],
    [
      "When",
      `${moment(event.time_ms)}, ${end ? `for ${duration(end.time_ms - event.time_ms)}` : "still open"}`,
    ],
  ]}
/>
<Narrow {run} attempt={exchange} />
<Raw value={end && end.seq !== first.seq ? [first, end] : first} />
