import type { Reading } from "./marks";

/** The most telling place to start: a warning's line, an entry point that runs, the script that is run, the README, or any file. */
export function firstFile(
  { findings, entry_points }: Reading,
  command: string,
  files: string[],
): { file: string; line?: number } | undefined {
  const warning = findings.find(({ severity, source }) => severity !== "note" && source)?.source;
  const words = command.split(/\s+/).map((word) => word.replace(/^\.\//, ""));
  const file =
    files.find((name) => words.includes(name)) ??
    files.find((name) => /^readme(\.|$)/i.test(name)) ??
    files.find((name) => !name.startsWith(".")) ??
    files[0];
  return (
    warning ?? entry_points.find(({ runnable }) => runnable) ?? (file === undefined ? undefined : { file })
  );
}
