import type { Problem, SourceLine } from "../model";

/** The file and line that a scan notice is about. A notice has no field for them, so its message is parsed. */
export function sourceLineOf({ message }: Problem): SourceLine | null {
  const [, file, cause = ""] = /^Preflight could not read (.+?): (.*)$/s.exec(message) ?? [];
  return file ? { file, line: Number(/\bline (\d{1,9})\b/.exec(cause)?.[1] ?? 1) } : null;
}
