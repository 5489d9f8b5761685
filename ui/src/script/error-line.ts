/** Marks the line that the last run stopped at. The mark moves with the line, and goes once the line is edited. */
import { StateEffect, StateField } from "@codemirror/state";
import { Decoration, type DecorationSet, EditorView } from "@codemirror/view";

/** `label` is shown below the line, and must be inert. */
export type ErrorLine = { line: number; label: string };

export const setErrorLine = StateEffect.define<ErrorLine | null>();

const mark = StateField.define<DecorationSet>({
  create: () => Decoration.none,
  update(marks, { effects, changes, startState, newDoc }) {
    const effect = effects.find((each) => each.is(setErrorLine));
    if (effect) {
      const error: ErrorLine | null = effect.value;
      if (!error) return Decoration.none;
      const line = Decoration.line({ class: "cm-errorLine", attributes: { "data-error": error.label } });
      return Decoration.set(line.range(newDoc.line(error.line).from));
    }
    const isUntouched = (start: number) => !changes.touchesRange(start, startState.doc.lineAt(start).to);
    return marks.update({ filter: isUntouched }).map(changes);
  },
  provide: (field) => EditorView.decorations.from(field),
});

const look = EditorView.theme({
  ".cm-errorLine": { backgroundColor: "var(--alert-soft)", boxShadow: "inset 2px 0 var(--alert)" },
  ".cm-errorLine::after": {
    content: "attr(data-error)",
    display: "block",
    paddingBottom: "2px",
    color: "var(--alert)",
    font: "var(--medium) var(--small) / 1.45 var(--sans)",
  },
});

export const errorLine = [mark, look];
