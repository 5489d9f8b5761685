/** Names runs by project and time, where only an id is at hand. */
import { createContext } from "svelte";
import type { RunSummary } from "../model";
import { date } from "../stored/format";
import { baseName } from "../text";

type NamedRun = Pick<RunSummary, "path" | "started_at_ms">;

export const runName = ({ path, started_at_ms }: NamedRun) => `${baseName(path)}, ${date(started_at_ms)}`;

/** A run that is no longer stored has only its id. */
export function nameAmong(runs: RunSummary[] | undefined, id: string): string {
  const run = runs?.find((run) => run.id === id);
  return run ? runName(run) : `run ${id}`;
}

export const [getRunNamer, setRunNamer] = createContext<(id: string) => string>();
