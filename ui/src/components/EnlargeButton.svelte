<!-- Enlarges the pane of a Split that it is in. -->
<script lang="ts">
  import { enlarged, getPaneId } from "../state/enlarged.svelte";
  import SizeButton from "./SizeButton.svelte";

  let { name }: { name: string } = $props();
  const pane = getPaneId();
  const large = $derived(enlarged.pane === pane);
</script>

<SizeButton {name} {large} onclick={() => (enlarged.pane = large ? null : pane)} />
