<!-- A changed file's properties, before and after, with a menu that copies its path and hashes. -->
<script lang="ts">
  import FactList from "../components/FactList.svelte";
  import { contextMenu } from "../menus/context-menu";
  import type { FileDiff } from "../model";
  import { fileFacts } from "../stored/format";
  import { fileItems } from "./change-text";

  let { file, more = [] }: { file: FileDiff; more?: ReturnType<typeof fileFacts> } = $props();
</script>

<div
  class="small"
  {@attach contextMenu(() => ({ text: file.path, label: "Copy the path", items: fileItems(file) }))}
>
  <FactList facts={[...fileFacts(file), ...more]} />
</div>
