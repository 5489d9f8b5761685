/** Where in the window an event can be seen. */
import type { RunRecord } from "./record";

export type Panel = "files" | "network" | "syscalls" | "processes" | "changes";

/** `key` selects a row of `panel`. A routine row is hidden until asked for. */
export type Place = { panel: Panel; key: string | number; routine: boolean };

/** Finds the row that an event was folded into, and keeps it from being let go. */
export function cite(record: RunRecord, seq: number): Place | null {
  const process = record.processes.cite(seq);
  if (process) return { panel: "processes", key: process.id, routine: false };
  for (const panel of ["files", "network", "syscalls"] as const) {
    const event = record[panel].cite(seq)?.event;
    if (event) return { panel, key: event.seq, routine: event.routine !== undefined };
  }
  const key = record.dropped.some((file) => file.seq === seq) ? seq : record.changes.pathOf(seq);
  return key === undefined ? null : { panel: "changes", key, routine: false };
}
