/** Formats names, numbers and times for display. */

export const INVISIBLE = /[\p{Cc}\p{Cf}\p{Cs}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}]/gu;
const NAMED: Record<string, string> = { "\n": "\\n", "\r": "\\r", "\t": "\\t" };

export const escapeCharacter = (character: string) =>
  NAMED[character] ?? `\\u{${(character.codePointAt(0) ?? 0).toString(16)}}`;

/** Spells out characters that would hide or reorder the text around them. */
export const inert = (text: string) => text.replace(INVISIBLE, escapeCharacter);

/** As `inert`, for text of several lines. */
export const inertLines = (text: string) => text.split("\n").map(inert).join("\n");

/** Quotes arguments as for a shell, so that the gaps between them can be told from spaces inside them. */
export const commandLine = (argv: string[]) =>
  argv.map((word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`)).join(" ");

export const baseName = (path: string) => path.slice(path.lastIndexOf("/") + 1) || path;

const grouped = new Intl.NumberFormat("en");
export const number = (value: number) => grouped.format(value);

export const count = (value: number, one: string, many = `${one}s`) =>
  `${number(value)} ${value === 1 ? one : many}`;

const tenths = (value: number) => Math.round(value * 10) / 10;

export function size(bytes: number): string {
  for (const unit of ["B", "KiB", "MiB", "GiB"]) {
    if (bytes < 1024) return `${tenths(bytes)} ${unit}`;
    bytes /= 1024;
  }
  return `${tenths(bytes)} TiB`;
}

export function duration(ms: number): string {
  if (ms < 1000) return `${Math.round(ms)} ms`;
  if (ms < 60_000) return `${tenths(ms / 1000)} s`;
  return ms < 3_600_000 ? `${tenths(ms / 60_000)} min` : `${tenths(ms / 3_600_000)} h`;
}

/** Formats an elapsed time: "0:07", "1:02:03". */
export function clock(ms: number): string {
  const seconds = Math.floor(ms / 1000);
  const minutes = Math.floor(seconds / 60);
  const two = (value: number) => String(value % 60).padStart(2, "0");
  return `${minutes < 60 ? minutes : `${Math.floor(minutes / 60)}:${two(minutes)}`}:${two(seconds)}`;
}

/** Formats an event's time: "0:07.25". */
export const timestamp = (ms: number) => `${clock(ms)}.${String(Math.floor(ms / 10) % 100).padStart(2, "0")}`;

/** Returns a test of whether a text has every word of `filter`. */
export function matcher(filter: string): (text: string) => boolean {
  const words = filter.toLowerCase().split(/\s+/).filter(Boolean);
  return (text) => words.every((word) => text.toLowerCase().includes(word));
}
