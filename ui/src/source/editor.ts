/** What every CodeMirror view of a project's text has, whether or not it can be edited. */
import { EditorState, type Extension } from "@codemirror/state";
import { EditorView, lineNumbers, ViewPlugin } from "@codemirror/view";
import { editorTheme } from "./editor-theme";
import { exposeHidden } from "./expose-hidden";
import { TAB } from "./hidden-text";

export { languageOf } from "./languages";

/**
 * Holds the scrolled height. Inside a query container WebKit lays the view out while its lines are being replaced,
 * and a jump to the end would spring back.
 */
const strut = ViewPlugin.define((view) => {
  const dom = view.scrollDOM.appendChild(
    Object.assign(document.createElement("div"), { className: "cm-strut" }),
  );
  return { update: () => (dom.style.height = `${view.contentHeight}px`), destroy: () => dom.remove() };
});

/** `label` is the view's name for screen readers. Add `languageOf(…)` for highlighting. */
export const codeExtensions = (label: string): Extension => [
  // The engine counts lines by line feeds alone.
  EditorState.lineSeparator.of("\n"),
  EditorState.tabSize.of(TAB),
  EditorView.lineWrapping,
  EditorView.contentAttributes.of({ "aria-label": label, tabindex: "0" }),
  lineNumbers(),
  strut,
  exposeHidden,
  editorTheme,
];
