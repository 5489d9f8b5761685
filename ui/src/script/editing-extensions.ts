/** What makes a CodeMirror view an editor: undo, indentation and help with brackets. */
import { closeBrackets, closeBracketsKeymap } from "@codemirror/autocomplete";
import { defaultKeymap, history, historyKeymap, indentLess, indentMore } from "@codemirror/commands";
import { bracketMatching, indentOnInput, indentUnit } from "@codemirror/language";
import type { Extension } from "@codemirror/state";
import { EditorView, highlightActiveLineGutter, keymap } from "@codemirror/view";
import { codeExtensions, languageOf } from "../source/editor";
import { errorLine } from "./error-line";
import { indentOf } from "./text-format";

const keys = keymap.of([
  // The screen runs the script on this key, which must not add a line as well.
  { key: "Mod-Enter", run: () => true },
  // CodeMirror itself lets a Tab that follows Esc move the focus.
  { key: "Tab", run: indentMore, shift: indentLess },
  ...closeBracketsKeymap,
  ...defaultKeymap,
  ...historyKeymap,
]);

const look = EditorView.theme({
  ".cm-activeLineGutter": { backgroundColor: "var(--hover)", color: "var(--ink)" },
  "&.cm-focused .cm-matchingBracket": { backgroundColor: "var(--accent-soft)" },
  "&.cm-focused .cm-nonmatchingBracket": { backgroundColor: "var(--alert-soft)" },
});

export const editingExtensions = (name: string, text: string): Extension => [
  codeExtensions("The script's text"),
  languageOf(name, text),
  history(),
  indentUnit.of(indentOf(text)),
  indentOnInput(),
  bracketMatching(),
  closeBrackets(),
  highlightActiveLineGutter(),
  EditorView.clipboardInputFilter.of((pasted) => pasted.replace(/\r\n/g, "\n")),
  errorLine,
  keys,
  look,
];
