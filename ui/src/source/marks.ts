/** What the scan and the run have to say about each line of a project. */
import type { CodeReading, EntryPoint, Finding, LineEvents, SensitivePlace, Severity } from "../model";

/** A scan, a report, or what is known while a run goes on. */
export type Reading = { findings: Finding[]; entry_points: EntryPoint[]; code?: CodeReading };

export type LineMark = { findings: Finding[]; entries: EntryPoint[]; places: SensitivePlace[] };
export type FileMarks = Map<number, LineMark>;

export const emptyMark = (): LineMark => ({ findings: [], entries: [], places: [] });

/** The marks by file and line. A line's findings keep their order, which has the worst first. */
export function marksOf({ findings, entry_points, code }: Reading): Map<string, FileMarks> {
  const files = new Map<string, FileMarks>();
  function markAt({ file, line }: { file: string; line: number }): LineMark {
    const lines: FileMarks = files.get(file) ?? new Map();
    const mark = lines.get(line) ?? emptyMark();
    files.set(file, lines.set(line, mark));
    return mark;
  }
  for (const finding of findings) if (finding.source) markAt(finding.source).findings.push(finding);
  for (const entry of entry_points) markAt(entry).entries.push(entry);
  for (const { places } of code?.packages ?? []) for (const place of places) markAt(place).places.push(place);
  return files;
}

export type RunState = "sensitive" | "ran" | "partly seen" | "not seen to run";

/**
 * Whether what is sensitive on a line ran, or null if nothing on it is. Only a finished run can tell. An event shows
 * that some of its line ran, and not that every place on the line did.
 */
function runStateOf(mark: LineMark, hasEvents: boolean, isFinished: boolean): RunState | null {
  const parts = [...mark.places.map(({ ran }) => ran), ...mark.entries.map(({ exercised }) => exercised)];
  if (parts.length + mark.findings.length === 0) return null;
  if (!isFinished) return "sensitive";
  const isSeen = hasEvents || mark.findings.some(({ events }) => events.length > 0) || parts.includes(true);
  return !isSeen ? "not seen to run" : parts.includes(false) ? "partly seen" : "ran";
}

export type MarginNote = { line: number; severity?: Severity; state: RunState | null; events: number };

/** What the margin says, in the order of the lines. Routine events mark no line by themselves. */
export function notesOf(
  marks: FileMarks | undefined,
  events: LineEvents[],
  isFinished: boolean,
): MarginNote[] {
  const totals = new Map(events.map(({ line, total }) => [line, total]));
  const eventful = events.filter(({ total, routine }) => total > routine).map(({ line }) => line);
  const lines = [...new Set([...(marks?.keys() ?? []), ...eventful])].sort((a, b) => a - b);
  return lines.map((line) => {
    const [mark, total] = [marks?.get(line) ?? emptyMark(), totals.get(line) ?? 0];
    const state = runStateOf(mark, total > 0, isFinished);
    return { line, severity: mark.findings[0]?.severity, state, events: total };
  });
}

/** The folders that hold a path, the outermost first. */
export const foldersOf = (path: string) =>
  [...path.matchAll(/(?<=.)\//g)].map(({ index }) => path.slice(0, index));

const ORDER = ["sensitive", "suspicious", "dangerous"] as const;
export type PathMark = (typeof ORDER)[number];

/** Each marked file, and each folder above one, with the worst warning in it or else "sensitive". */
export function markedPaths(files: Map<string, FileMarks>) {
  const paths = new Map<string, PathMark>();
  for (const [file, lines] of files) {
    const severities: string[] = [...lines.values()].flatMap(({ findings }) =>
      findings.map((f) => f.severity),
    );
    for (const path of [file, ...foldersOf(file)]) {
      const worst = ORDER.findLast((weight) => weight === paths.get(path) || severities.includes(weight));
      paths.set(path, worst ?? "sensitive");
    }
  }
  return paths;
}
