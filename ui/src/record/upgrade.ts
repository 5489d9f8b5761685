/** Words what differs between two versions of a project. */
import type { ChangeDetail, DependencyChange, ScriptChange } from "../model";

export const ownerName = (dependency: string | null) => dependency ?? "The project";

export function describeDependency({ name, change, before, after }: DependencyChange): string {
  const versions = [...new Set([before.join(", "), after.join(", ")])].filter(Boolean).join(" → ");
  const text = `${name} ${versions}`.trimEnd();
  return change === "content" ? `${text}: other code in the same version` : text;
}

export function scriptRemark({ change, before }: ScriptChange): string {
  if (before !== null) return `Was ${before}`;
  return { new: "", changed: "Its file has changed.", same: "The code around it has changed." }[change];
}

/** The files that are listed, and by folder those that start folded. */
export function groupFiles(files: ChangeDetail[]): [ChangeDetail[], [string, ChangeDetail[]][]] {
  const folded = new Map<string, ChangeDetail[]>();
  for (const file of files) {
    if (file.bulk === null) continue;
    const group = folded.get(file.bulk) ?? [];
    group.push(file);
    folded.set(file.bulk, group);
  }
  return [files.filter(({ bulk }) => bulk === null), [...folded]];
}
