import type { RunEvent } from "../model";

export type EventOf<Kind extends RunEvent["kind"]> = Extract<RunEvent, { kind: Kind }>;

/** Something the program tried, with how it turned out. */
export type AttemptEvent = EventOf<"file" | "network" | "syscall" | "exec">;
