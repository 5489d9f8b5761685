import type { RunEvent } from "../model";

export type EventOf<Kind extends RunEvent["kind"]> = Extract<RunEvent, { kind: Kind }>;

/** Something the program tried, with how it turned out. */
export type AttemptEvent = EventOf<"file" | "network" | "syscall" | "exec">;

/** Whether the sandbox got in the program's way, in a manner that isn't ordinary. Fakes and decoys are apart. */
export const isNotable = (event: AttemptEvent) => event.routine === undefined && event.result === "blocked";

/** npm reads its own decoy settings, and that is routine. */
export const isDecoy = (event: AttemptEvent) => event.routine === undefined && event.result === "decoy";

export const markersOf = (event: AttemptEvent) => (event.kind === "network" && event.markers) || [];
