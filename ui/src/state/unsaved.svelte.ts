/** What would be lost by quitting. The shell is told of it, and asks first. */
import { SvelteSet } from "svelte/reactivity";

/** `name` completes "your changes to …", and `show` goes back to them. */
export type UnsavedWork = { name: string; show: () => void };

const sources = new SvelteSet<() => UnsavedWork | null>();

/** Adds a source, which is read whenever the state that it uses changes. The returned function removes it. */
export function trackUnsaved(source: () => UnsavedWork | null): () => void {
  sources.add(source);
  return () => sources.delete(source);
}

export const unsavedWork = (): UnsavedWork[] => [...sources].flatMap((source) => source() ?? []);
