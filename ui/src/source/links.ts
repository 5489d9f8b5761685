import { createContext } from "svelte";
import type { RunSubject, SourceLine } from "../model";

/** How any component opens the source view of `subject` at a line. */
export const [getShowSource, setShowSource] = createContext<(subject: RunSubject, at: SourceLine) => void>();
