/** CodeMirror's look. Every colour is a variable of theme.css, so one definition serves both themes. */
import { HighlightStyle, syntaxHighlighting } from "@codemirror/language";
import { EditorView } from "@codemirror/view";
import { tags } from "@lezer/highlight";

const colours = HighlightStyle.define([
  { tag: [tags.keyword, tags.tagName], color: "var(--odd)" },
  { tag: [tags.string, tags.regexp], color: "var(--warn)" },
  { tag: [tags.comment, tags.meta], color: "var(--muted)" },
  { tag: [tags.number, tags.bool, tags.null, tags.atom, tags.escape], color: "var(--accent)" },
  { tag: [tags.typeName, tags.className, tags.attributeName], color: "var(--accent)" },
  {
    tag: [
      tags.function(tags.variableName),
      tags.function(tags.propertyName),
      tags.standard(tags.variableName),
    ],
    color: "var(--accent)",
  },
  { tag: tags.heading, fontWeight: "var(--bold)" },
]);

const layout = EditorView.theme({
  "&": { height: "100%", minWidth: "0", backgroundColor: "var(--card)", color: "var(--ink)" },
  "&.cm-focused": { outline: "none" },
  "&.cm-focused .cm-gutters": { borderRightColor: "var(--accent)" },
  ".cm-scroller": { font: "var(--small) / 1.6 var(--mono)", fontVariantLigatures: "none" },
  ".cm-content": { padding: "6px 0", caretColor: "var(--ink)" },
  // A pile of combining marks can't be drawn over the lines around it.
  ".cm-line": { padding: "0 10px", overflowY: "clip" },
  ".cm-gutters": {
    height: "auto",
    alignSelf: "stretch",
    borderRight: "1px solid var(--line)",
    backgroundColor: "var(--sunken)",
    color: "var(--muted)",
  },
  ".cm-lineNumbers .cm-gutterElement": { minWidth: "4ch", padding: "0 6px 0 8px" },
  ".cm-strut": { position: "absolute", top: "0", left: "0", width: "1px" },
  ".cm-placeholder": { color: "var(--muted)" },
  ".cm-exposed": {
    margin: "0 2px",
    padding: "0 4px",
    border: "1px dashed var(--warn)",
    borderRadius: "var(--radius-mark)",
    backgroundColor: "var(--warn-soft)",
    color: "var(--warn)",
  },
  ".cm-uncoloured, .cm-uncoloured :not(.cm-exposed)": { color: "var(--ink)" },
});

export const editorTheme = [layout, syntaxHighlighting(colours)];
