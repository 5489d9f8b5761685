import { untrack } from "svelte";
import type { DroppedFile, RunSubject, SourceLine } from "../model";
import * as shell from "../shell";
import { droppedKey, FileTree } from "./file-tree.svelte";
import { firstFile } from "./first-file";
import { markedPaths, marksOf, type Reading } from "./marks";
import { type Jump, OpenFile } from "./open-file.svelte";
import { ProjectSearch } from "./project-search.svelte";

const ROOM_FOR_TREE = 520;

/** What a draft or a run tells its source view. Each is read reactively. */
export type SourceOwner = {
  /** Null until a run has its id. */
  subject: () => RunSubject | null;
  /** Something that is replaced whenever the files may have changed. */
  version: () => unknown;
  reading: () => Reading;
  command: () => string;
  dropped?: () => DroppedFile[];
};

/** The state of a source view. It outlives the component, and reads nothing until that is shown. */
export class SourceBrowser {
  readonly tree = new FileTree(
    (folder, offset) => this.#ask((subject) => shell.listFolder(subject, folder, offset)),
    () => this.owner.dropped?.().filter(({ sha256 }) => sha256) ?? [],
  );
  readonly search = new ProjectSearch((query) => this.#ask((subject) => shell.searchSource(subject, query)));
  file = $state.raw<OpenFile | null>(null);
  /** The text of the find bar, or null while that is closed. */
  find = $state<string | null>(null);
  /** Whether the user has begun to read. The view then stays on its file, whatever the scan finds. */
  isInUse = false;
  /** The view's width in pixels. */
  width = $state(0);
  #wantsTree = $state<boolean | null>(null);
  #loaded: { subject: string; version: unknown } | null = null;

  readonly marks = $derived.by(() => marksOf(this.owner.reading()));
  readonly markedPaths = $derived(markedPaths(this.marks));

  constructor(private owner: SourceOwner) {}

  /** The tree starts folded away where it would hold one file alone, or leave the code too little room. */
  get showsTree(): boolean {
    const { rows } = this.tree;
    const hasChoice = rows.length > 1 || rows[0]?.kind === "folder";
    return this.#wantsTree ?? (hasChoice && (this.width >= ROOM_FOR_TREE || !this.file));
  }

  set showsTree(shows: boolean) {
    this.#wantsTree = shows;
  }

  /** Follows a link to a line, or to text that was evaluated or dropped. */
  show(at: SourceLine | DroppedFile) {
    this.isInUse = true;
    if ("line" in at) this.open(at.file, { line: at.line, focus: true });
    else this.openDropped(at);
  }

  open(path: string, jump?: Jump) {
    if (this.file?.path !== path || this.file.dropped) this.replace(new OpenFile(path));
    else this.tree.reveal(path);
    if (jump) this.file?.goTo(jump);
  }

  openDropped(dropped: DroppedFile) {
    this.replace(new OpenFile(dropped.path, dropped));
  }

  replace(file: OpenFile) {
    this.file = file;
    this.tree.reveal(file.dropped ? droppedKey(file.dropped) : file.path);
    void this.#ask((subject) => file.read(subject));
  }

  /** For an effect of the view: reads the files at first, and again when they may have changed. */
  keepCurrent() {
    const now = { subject: JSON.stringify(this.owner.subject()), version: this.owner.version() };
    if (now.subject === this.#loaded?.subject && now.version === this.#loaded.version) return;
    this.#loaded = now;
    untrack(() => {
      this.tree.reload();
      void this.search.find(this.search.query);
      void this.#ask(async (subject) => this.file?.read(subject));
    });
  }

  /** For an effect of the view: opens the most telling file, until the user has begun to read. */
  suggestFile() {
    const { root } = this.tree;
    if (!root || "remedy" in root || (this.isInUse && untrack(() => this.file))) return;
    const files = root.entries.filter(({ kind }) => kind === "file").map(({ name }) => name);
    const { file, line } = firstFile(this.owner.reading(), this.owner.command(), files) ?? {};
    if (file === undefined) return;
    untrack(() => {
      this.open(file);
      if (line && this.file) this.file.jump = { line };
    });
  }

  /** Without a subject there is no answer. `keepCurrent` asks again once there is one. */
  #ask<T>(request: (subject: RunSubject) => Promise<T>): Promise<T> {
    const subject = this.owner.subject();
    return subject ? request(subject) : new Promise(() => {});
  }
}
