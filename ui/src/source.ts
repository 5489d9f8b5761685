/** A project's own text, with what an editor would hide brought into view. */
import { inert } from "./text";

export type Piece = { text: string; exposed: boolean };

/** A gap as wide as this pushes code off an editor's screen. Deep indentation is narrower. */
const WIDE = 48;
const TAB = 4;

export function expose(line: string): Piece[] {
  const pieces: Piece[] = [];
  const add = (text: string, exposed: boolean) => {
    const last = pieces.at(-1);
    if (last?.exposed === exposed) last.text += text;
    else pieces.push({ text, exposed });
  };
  for (const [part, gap] of line.replace(/\r$/, "").matchAll(/([\p{Zs}\t]+)|./gsu)) {
    if (!gap) add(inert(part), inert(part) !== part);
    else if (gap.replaceAll("\t", " ".repeat(TAB)).length < WIDE) add(gap, false);
    else add(`${gap.length} blanks`, true);
  }
  return pieces;
}
