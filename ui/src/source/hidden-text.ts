/** Splits a project's text so that what an editor would hide can be pointed out. */
import { inert } from "../text";

export type SourceSpan = { text: string; exposed: boolean };

/** A gap as wide as this pushes code off an editor's screen. Deep indentation is narrower. */
export const WIDE = 48;
export const TAB = 4;
/** A gap, a label that the engine put in place of what it left out, or any one character. */
const PART = /([\p{Zs}\t]+)|\[(\d+ (?:blanks|more bytes))\]|./gsu;

export const isWide = (gap: string) =>
  gap.length >= WIDE || gap.replaceAll("\t", " ".repeat(TAB)).length >= WIDE;

export function revealHidden(line: string): SourceSpan[] {
  const pieces: SourceSpan[] = [];
  const add = (text: string, exposed: boolean) => {
    const last = pieces.at(-1);
    if (last?.exposed === exposed) last.text += text;
    else pieces.push({ text, exposed });
  };
  for (const [part, gap, label] of line.replace(/\r$/, "").matchAll(PART)) {
    if (label) add(label, true);
    else if (!gap) add(inert(part), inert(part) !== part);
    else if (!isWide(gap)) add(gap, false);
    else add(`${gap.length} blanks`, true);
  }
  return pieces;
}
