<!-- A run's project and time. Its id is in the tooltip. -->
<script lang="ts">
  import { inert } from "../text";
  import { getRunNamer } from "./run-names";

  let { id }: { id: string } = $props();
  const nameOf = getRunNamer();
</script>

<span title="Run {id}">{inert(nameOf(id))}</span>
