<!-- The names of a list's columns. -->
<script lang="ts">
  import type { TimelineList } from "../model";

  let { list }: { list: TimelineList } = $props();
  /** Each column's class in `columns.css`, by its name. */
  const COLUMNS: Record<TimelineList, Record<string, string>> = {
    processes: { Command: "column-main", State: "column-number" },
    changes: { Change: "column-status", Path: "column-main" },
    files: {
      Result: "column-status",
      Action: "column-action",
      Path: "column-main",
      Program: "column-program",
      Time: "column-number column-optional",
    },
    network: {
      Result: "column-status",
      "Host and request": "column-main",
      Sent: "column-number",
      Received: "column-number column-optional",
    },
    syscalls: {
      Result: "column-status",
      Call: "column-call",
      Reason: "column-main",
      Program: "column-program",
      Time: "column-number column-optional",
    },
    calls: { Call: "column-call", Share: "column-main", Calls: "column-number" },
    events: {
      Time: "column-time",
      Process: "column-process",
      Result: "column-status",
      Action: "column-action",
      Details: "column-main",
    },
  };
</script>

{#each Object.entries(COLUMNS[list]) as [name, column] (name)}<span class={column}>{name}</span>{/each}
