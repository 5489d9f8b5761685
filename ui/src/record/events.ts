import type { RunEvent } from "../model";

export type EventOf<Kind extends RunEvent["kind"]> = Extract<RunEvent, { kind: Kind }>;

/** Something the program tried, with how it turned out. */
export type AttemptEvent = EventOf<"file" | "network" | "syscall" | "exec">;

/** Whether the sandbox got in the program's way, in a manner that isn't ordinary. Faking is counted apart. */
export const isNotable = (event: AttemptEvent) =>
  event.routine === undefined && (event.result === "blocked" || event.result === "decoy");
