/** Formats stored runs and their files for display. */
import type { FileDiff, FileState, Hunk, DiffLineKind, RunSummary } from "../model";
import { baseName, commandLine, size } from "../text";

/** The command line as it was typed, without the `sh -c` that ran it. */
export function typedLine(command: string[]): string {
  const [shell = "", flag, line] = command;
  const isWrapped = command.length === 3 && flag === "-c" && ["sh", "bash"].includes(baseName(shell));
  return isWrapped && line ? line : commandLine(command);
}

export const describeWork = ({ is_vetting, command }: RunSummary) =>
  is_vetting ? "Vetting" : `$ ${typedLine(command)}`;

const dated = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeStyle: "short" });
export const date = (ms: number) => dated.format(ms);

export function ago(ms: number, now: number): string {
  const minutes = Math.floor((now - ms) / 60_000);
  if (minutes < 0 || minutes >= 24 * 60) return date(ms);
  if (minutes < 60) return minutes < 1 ? "just now" : `${minutes} min ago`;
  return `${Math.floor(minutes / 60)} h ago`;
}

export function describeOutcome({ outcome, reached_bound, failure }: RunSummary): string {
  if (failure) return failure;
  if (reached_bound) return "Its last step was watched as planned";
  switch (outcome?.kind) {
    case undefined:
      return "Still running, in another window or a terminal";
    case "exited":
      return `Exited with code ${outcome.code}`;
    case "signalled":
      return `Ended by signal ${outcome.signal}`;
    case "stopped":
      return "Stopped";
    case "interrupted":
      return "Interrupted: Belljar ended before the run did";
    case "limit":
      return `Reached its ${outcome.limit} limit`;
  }
}

/** A changed file's properties, before and after. */
export function fileFacts({ before, after, contents, from }: FileDiff): [string, string | undefined][] {
  const both = (show: (state: FileState) => string | false | null) => {
    const [old, now] = [before, after].map((state) => (state && show(state)) || undefined);
    return old && now && old !== now ? `${old} → ${now}` : (now ?? old);
  };
  const isOpaque = contents.kind === "binary" || contents.kind === "unknown";
  const hash = (state: FileState | null) => (isOpaque && state?.sha256) || undefined;
  return [
    ["Old name", from],
    ["Kind", (after ?? before)?.type === before?.type || !before ? undefined : both(({ type }) => type)],
    ["Format", contents.kind === "binary" ? contents.format : undefined],
    ["Points at", both(({ target }) => target)],
    ["Size", both((state) => state.type === "file" && size(state.size))],
    ["Mode", both(({ type, mode }) => type !== "symlink" && mode.toString(8).padStart(3, "0"))],
    ["Old SHA-256", hash(before)],
    ["SHA-256", hash(after)],
  ];
}

export type NumberedLine = {
  kind: DiffLineKind | "gap";
  old?: number;
  now?: number;
  text: string;
  ending?: string;
};

export function numberLines(hunks: Hunk[]): NumberedLine[] {
  return hunks.flatMap(({ old_start: old, new_start: now, lines }, index) => [
    ...(index > 0 ? [{ kind: "gap" as const, text: "" }] : []),
    ...lines.map(({ kind, text }) => ({
      kind,
      old: kind === "added" ? undefined : old++,
      now: kind === "removed" ? undefined : now++,
      text: text.replace(/\r?\n$/, ""),
      // Odd line ends are named, or a line whose end alone has changed would look the same twice.
      ending: text.endsWith("\r\n") ? "CRLF" : text.endsWith("\n") ? undefined : "no line end",
    })),
  ]);
}

const SIGNS = { same: " ", added: "+", removed: "-", gap: "@@" };

/** A whole diff as plain text, with a sign before each line. */
export const diffText = (lines: NumberedLine[]) =>
  lines.map(({ kind, text }) => `${SIGNS[kind]}${text}\n`).join("");
