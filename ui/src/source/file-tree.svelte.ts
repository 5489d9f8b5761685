import { SvelteMap, SvelteSet } from "svelte/reactivity";
import type { DroppedFile, FolderEntry, FolderListing, Problem } from "../model";
import { number } from "../text";
import { foldersOf } from "./marks";

export type TreeRow = { key: string; depth: number; name: string } & (
  | { kind: FolderEntry["kind"] | "note" }
  | { kind: "more"; folder: string }
  | { kind: "dropped"; file: DroppedFile }
);

/** No path holds a NUL, so a key that has one is no path. */
const DROPPED = "\0";
export const isPath = (key: string) => !key.includes(DROPPED);
export const droppedKey = ({ path, sha256 }: DroppedFile) => `${DROPPED}${sha256} ${path}`;

/** A project's folders, each read when it is opened. The key of a file's or folder's row is its path. */
export class FileTree {
  /** The key of the selected row. */
  selected = $state<string | null>(null);
  #open = new SvelteSet(["", DROPPED]);
  #listings = new SvelteMap<string, FolderListing | Problem>();
  #generation = 0;

  constructor(
    private list: (folder: string, offset: number) => Promise<FolderListing>,
    private dropped: () => DroppedFile[],
  ) {}

  readonly rows = $derived.by(() => {
    const rows: TreeRow[] = [];
    const dropped = this.dropped();
    this.#addRows(rows, "", 0);
    if (dropped.length > 0)
      rows.push({ kind: "folder", key: DROPPED, depth: 0, name: "Evaluated or dropped" });
    for (const file of this.isOpen(DROPPED) ? dropped : [])
      rows.push({ kind: "dropped", key: droppedKey(file), depth: 1, name: file.path, file });
    return rows;
  });

  /** The top folder's listing, or why there is none. Undefined while it is being read. */
  get root(): FolderListing | Problem | undefined {
    return this.#listings.get("");
  }

  isOpen(folder: string): boolean {
    return this.#open.has(folder);
  }

  toggle(folder: string) {
    if (this.#open.delete(folder)) return;
    this.#open.add(folder);
    void this.#read(folder);
  }

  /** Selects a row, and opens the folders above it. */
  reveal(key: string) {
    this.selected = key;
    const folders = key.startsWith(DROPPED) ? [DROPPED] : /^~?\//.test(key) ? [] : foldersOf(key);
    for (const folder of folders) if (!this.isOpen(folder)) this.toggle(folder);
  }

  /** Reads every open folder again. */
  reload() {
    this.#generation++;
    for (const folder of this.#open) void this.#read(folder);
  }

  /** Adds the next page of a large folder. */
  async readMore(folder: string) {
    const before = this.#listings.get(folder);
    if (!before || "remedy" in before) return;
    const next = await this.list(folder, before.entries.length).catch((problem: Problem) => problem);
    if (this.#listings.get(folder) !== before) return;
    this.#listings.set(
      folder,
      "remedy" in next ? next : { ...next, entries: before.entries.concat(next.entries) },
    );
  }

  async #read(folder: string) {
    if (folder === DROPPED) return;
    const generation = this.#generation;
    const listing = await this.list(folder, 0).catch((problem: Problem) => problem);
    if (generation === this.#generation) this.#listings.set(folder, listing);
  }

  #addRows(rows: TreeRow[], folder: string, depth: number) {
    const listing = this.#listings.get(folder);
    const note = (name: string) => void rows.push({ kind: "note", key: `${folder}/${DROPPED}`, depth, name });
    if (!listing) return note("Reading…");
    if ("remedy" in listing) return note(listing.message);
    for (const { name, kind } of listing.entries) {
      const key = folder ? `${folder}/${name}` : name;
      rows.push({ kind, key, depth, name });
      if (kind === "folder" && this.isOpen(key)) this.#addRows(rows, key, depth + 1);
    }
    const name = `${number(listing.left_out)} more…`;
    if (listing.left_out > 0) rows.push({ kind: "more", key: `${folder}/${DROPPED}`, depth, name, folder });
    else if (listing.note) note(listing.note);
    else if (listing.entries.length === 0) note("Empty");
  }
}
