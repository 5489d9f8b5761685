import { isolateHistory } from "@codemirror/commands";
import type { StateEffect, Text } from "@codemirror/state";
import { EditorView } from "@codemirror/view";
import type { Problem } from "../model";
import * as shell from "../shell";
import { editingExtensions } from "./editing-extensions";
import { type ErrorLine, setErrorLine } from "./error-line";
import { decode, encode, type TextFormat } from "./text-format";

/** A snippet, or a copy of an opened script, in its editor. The editor outlives each screen that shows it. */
export class Script {
  readonly view: EditorView;
  text: Text;
  /** The text of the item's last run. */
  ran = $state.raw<Text | null>(null);
  /** Whether the user has typed or clicked in the editor since last asking for a run. */
  isInUse = false;
  problem = $state.raw<Problem | null>(null);
  /** The last "Save as…". */
  exported = $state.raw<{ text: Text; path: string } | null>(null);
  /** What happens if the user agrees to lose the edits. While it is set, the editor asks. */
  onDiscard = $state.raw<(() => void) | null>(null);
  #opened: Text;
  /** The text that the engine has. */
  #saved: Text;
  #format: TextFormat;
  #scroll: StateEffect<unknown> | undefined;

  constructor(
    private id: number,
    readonly name: string,
    content: string,
    readonly isCopy: boolean,
  ) {
    const { text, format } = decode(content);
    const follow = [
      EditorView.updateListener.of(({ state }) => (this.text = state.doc)),
      EditorView.domEventObservers({
        keydown: ({ ctrlKey, key }) => (this.isInUse ||= !(ctrlKey && key === "Enter")),
        mousedown: () => (this.isInUse = true),
      }),
    ];
    this.view = new EditorView({ doc: text, extensions: [editingExtensions(name, text), follow] });
    this.view.scrollDOM.addEventListener("scroll", () => (this.#scroll = this.view.scrollSnapshot()));
    this.#format = format;
    this.text = $state.raw(this.view.state.doc);
    this.#opened = $state.raw(this.view.state.doc);
    this.#saved = $state.raw(this.view.state.doc);
  }

  get isEdited(): boolean {
    return !this.text.eq(this.#opened);
  }

  get isSaved(): boolean {
    return this.text.eq(this.#saved);
  }

  get isAsRun(): boolean {
    return this.ran?.eq(this.text) ?? false;
  }

  /** Whether closing would lose the text, because neither a run nor a file has it. */
  get isOnlyHere(): boolean {
    return this.isEdited && !this.isAsRun && !this.exported?.text.eq(this.text);
  }

  /** Draws the editor in `parent`, where it was scrolled to, and gives it the focus. */
  show(parent: HTMLElement) {
    parent.append(this.view.dom);
    // A move takes the browser's cursor away unnoticed, and drawing afresh puts it back.
    this.view.setState(this.view.state);
    if (this.#scroll) this.view.dispatch({ effects: this.#scroll });
    this.view.focus();
  }

  /** Hands the text to the engine. It is sent even if unchanged, in case the engine's file was changed or removed. */
  async save() {
    const { text } = this;
    await shell.saveScript(this.id, encode(text.toString(), this.#format));
    this.#saved = text;
  }

  /** Notes that a run starts with what was last saved. */
  markAsRun() {
    this.ran = this.#saved;
    this.markError(null);
  }

  async saveAs() {
    const { text } = this;
    try {
      const path = await shell.exportScript(this.id, encode(text.toString(), this.#format));
      if (path !== null) this.exported = { text, path };
      this.problem = null;
    } catch (problem) {
      this.problem = problem as Problem;
    }
  }

  /** Takes the original's text as it is now, in a step that can be undone. */
  async loadOriginal() {
    const { text, format } = decode(await shell.copyScript(this.id));
    const { doc, selection } = this.view.state;
    this.view.dispatch({
      changes: { from: 0, to: doc.length, insert: text },
      selection: { anchor: Math.min(selection.main.head, text.length) },
      annotations: isolateHistory.of("full"),
    });
    this.#format = format;
    this.#opened = this.#saved = this.text;
  }

  /** Marks a line of the text that ran, unless that has been edited since. */
  markError(error: ErrorLine | null) {
    const known = error && this.isAsRun && error.line >= 1 && error.line <= this.text.lines ? error : null;
    const reveal =
      known && !this.isInUse
        ? [EditorView.scrollIntoView(this.text.line(known.line).to, { yMargin: 48 })]
        : [];
    this.view.dispatch({ effects: [setErrorLine.of(known), ...reveal] });
  }

  goToLine(line: number) {
    const { from } = this.text.line(Math.max(1, Math.min(line, this.text.lines)));
    this.view.dispatch({
      selection: { anchor: from },
      effects: EditorView.scrollIntoView(from, { y: "center" }),
    });
    this.view.focus();
  }
}
