/** A read-only CodeMirror view of one file. */
import { standardKeymap } from "@codemirror/commands";
import { forceParsing } from "@codemirror/language";
import {
  Compartment,
  EditorSelection,
  EditorState,
  type Extension,
  type StateEffect,
} from "@codemirror/state";
import { Decoration, EditorView, keymap } from "@codemirror/view";
import { inert } from "../text";
import { codeExtensions, languageOf } from "./editor";
import { findAll, type Found } from "./find";
import { chosenLine, margin } from "./margin";
import type { MarginNote } from "./marks";
import type { Jump } from "./open-file.svelte";

type Options = {
  path: string;
  /** A file name or an interpreter. */
  language: string;
  text: string;
  scrollTo?: StateEffect<unknown>;
  /** A click on a line or in its margin, or Enter. */
  onchoose: (line: number) => void;
  onselect: (selection: Found) => void;
};

const SMALL_FILE = 200_000;
const match = Decoration.mark({ class: "cm-found" });
const currentMatch = Decoration.mark({ class: "cm-found cm-current" });

export class CodeReader {
  readonly view: EditorView;
  #parts = { margin: new Compartment(), chosen: new Compartment(), found: new Compartment() };

  constructor(parent: HTMLElement, { path, language, text, scrollTo, onchoose, onselect }: Options) {
    const choose = () => (onchoose(this.line), true);
    const extensions = [
      codeExtensions(`Source of ${inert(path)}`),
      Object.values(this.#parts).map((part) => part.of([])),
      languageOf(language, text),
      EditorState.readOnly.of(true),
      keymap.of([{ key: "Enter", run: choose }, ...standardKeymap]),
      EditorView.updateListener.of(
        ({ selectionSet, state }) => selectionSet && onselect(state.selection.main),
      ),
    ];
    const view = (this.view = new EditorView({ parent, doc: text.replace(/\n$/, ""), extensions, scrollTo }));
    // Otherwise the colours would come half a second after the text.
    if (text.length < SMALL_FILE) forceParsing(view, view.state.doc.length, 100);
    view.dom.addEventListener("click", ({ target, clientY }) => {
      if (!(target instanceof Element)) return;
      if (target.closest(".cm-gutters")) {
        view.dispatch({ selection: { anchor: view.lineBlockAtHeight(clientY - view.documentTop).from } });
        view.focus();
      }
      if (target.closest(".cm-gutters, .cm-content") && view.state.selection.main.empty) choose();
    });
  }

  /** The number of the line that the caret is on. */
  get line(): number {
    const { doc, selection } = this.view.state;
    return doc.lineAt(selection.main.head).number;
  }

  setNotes(notes: MarginNote[]) {
    this.#set(this.#parts.margin, margin(this.view.state.doc, notes));
  }

  setChosen(line: number | null) {
    this.#set(this.#parts.chosen, chosenLine(this.view.state.doc, line));
  }

  /** The match at `current` stands out, since a view without the focus shows no selection. */
  setFound(found: Found[], current: number) {
    const marks = found.map(({ from, to }, index) =>
      (index === current ? currentMatch : match).range(from, to),
    );
    this.#set(this.#parts.found, EditorView.decorations.of(Decoration.set(marks)));
  }

  select({ from, to }: Found) {
    const effects = EditorView.scrollIntoView(from, { y: "center" });
    this.view.dispatch({ selection: EditorSelection.single(to, from), effects });
  }

  jump({ line, find = "", focus }: Jump) {
    const { doc } = this.view.state;
    const { from, text } = doc.line(Math.max(1, Math.min(line, doc.lines)));
    const [found = { from: 0, to: 0 }] = findAll(text, find);
    this.select({ from: from + found.from, to: from + found.to });
    if (focus) this.view.focus();
  }

  #set(part: Compartment, extension: Extension) {
    this.view.dispatch({ effects: part.reconfigure(extension) });
  }
}
