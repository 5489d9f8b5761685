import type { Glossary } from "../model";
import { shorten } from "./attempt-text";

/** Looks a name up in the glossary. Names come from the program, and one may be `constructor`. */
export const explain = (entries: Record<string, string>, name = "") =>
  Object.hasOwn(entries, name) ? entries[name] : undefined;

/** Nearly every file of a run is in one of these, so saying that tells nothing about it. */
const BROAD_FOLDERS = ["/project", "~", "/tmp"];

/** What the glossary says of a path, as a named fact. What it says of a folder above is given with that folder's name. */
export function explainPath({ paths }: Glossary, path: string, home: string): [string, string | undefined] {
  const parts = (path === home ? "~" : shorten(path, home)).replace(/\/$/, "").split("/");
  const [own, ...above] = parts.map((_, cut) => parts.slice(0, parts.length - cut).join("/"));
  const folder = above.find((folder) => explain(paths, folder) && !BROAD_FOLDERS.includes(folder));
  const line = explain(paths, own);
  return folder && !line ? ["Inside", `${folder}: ${explain(paths, folder)}`] : ["What it is", line];
}
