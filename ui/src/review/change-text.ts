/** What a change is called, and what can be copied of it. */
import { copyItem } from "../menus/context-menu";
import type { ChangeRow, FileDiff } from "../model";
import type { MenuItem } from "../state/menu.svelte";
import { baseName } from "../text";

const ROOT_NAMES: Record<string, string> = { ".": "Project", "~": "Home" };

export const rowName = ({ path, depth }: ChangeRow) => (depth ? baseName(path) : (ROOT_NAMES[path] ?? path));

export const rowTitle = (row: ChangeRow) => (row.depth ? row.path : rowName(row));

/** The items that copy a changed file's old name and hashes, as far as those are known. */
export function fileItems({ from, before, after }: Omit<FileDiff, "contents">): MenuItem[] {
  const values = [
    ["Copy the old name", from],
    ["Copy the SHA-256", after?.sha256],
    ["Copy the old SHA-256", before?.sha256],
  ] as const;
  return values.flatMap(([label, value]) => (value ? [copyItem(label, value)] : []));
}
