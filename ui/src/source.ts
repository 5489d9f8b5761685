/** A project's own text, with what an editor would hide brought into view. */
import type { Problem, SourceLine } from "./model";
import { inert } from "./text";

export type Piece = { text: string; exposed: boolean };

/** A gap as wide as this pushes code off an editor's screen. Deep indentation is narrower. */
const WIDE = 48;
const TAB = 4;
/** A gap, a label that the engine put in place of what it left out, or any one character. */
const PART = /([\p{Zs}\t]+)|\[(\d+ (?:blanks|more bytes))\]|./gsu;

export function expose(line: string): Piece[] {
  const pieces: Piece[] = [];
  const add = (text: string, exposed: boolean) => {
    const last = pieces.at(-1);
    if (last?.exposed === exposed) last.text += text;
    else pieces.push({ text, exposed });
  };
  for (const [part, gap, label] of line.replace(/\r$/, "").matchAll(PART)) {
    if (label) add(label, true);
    else if (!gap) add(inert(part), inert(part) !== part);
    else if (gap.replaceAll("\t", " ".repeat(TAB)).length < WIDE) add(gap, false);
    else add(`${gap.length} blanks`, true);
  }
  return pieces;
}

/** The file that a notice of preflight's is about. A notice has no field for it, so its words are read. */
export function sourceOf({ message }: Problem): SourceLine | null {
  const [, file, cause = ""] = /^Preflight could not read (.+?): (.*)$/s.exec(message) ?? [];
  return file ? { file, line: Number(/\bline (\d{1,9})\b/.exec(cause)?.[1] ?? 1) } : null;
}
