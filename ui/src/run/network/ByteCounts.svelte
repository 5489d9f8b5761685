<!-- The bytes of a body or stream in each direction. -->
<script lang="ts">
  import { size } from "../../text";

  let { sent, received }: { sent: number; received: number } = $props();
</script>

<span class="column-number muted" title="Sent by the program, not counting URLs and headers">
  ↑ {size(sent)}
</span>
<span class="column-number column-optional muted" title="Received, not counting headers">
  ↓ {size(received)}
</span>
