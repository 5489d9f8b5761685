/** Points out in a CodeMirror view what an editor would hide. The document itself is not changed. */
import { type Line, type Range, StateField, type Text } from "@codemirror/state";
import { Decoration, type DecorationSet, EditorView, ViewPlugin, WidgetType } from "@codemirror/view";
import { count, inert, INVISIBLE } from "../text";
import { isWide, TAB, WIDE } from "./hidden-text";

/** This many empty lines fill a small pane, so that the file would seem to end there. */
const MANY_LINES = 12;
/** This many characters wrap onto more lines than a small pane has. */
const HUGE = 1000;
/** The blanks of Unicode's class Zs, and the tab. They are listed because a scan for the class is much slower. */
const BLANK = " \\t\\xa0\\u1680\\u2000-\\u200a\\u202f\\u205f\\u3000";
const WHITE_SPACE = new RegExp(`[${BLANK}\\r\\n]{${MANY_LINES},}`, "g");
const GAP = new RegExp(`[${BLANK}]{${WIDE / TAB},}`, "g");
const INVISIBLE_RUN = new RegExp(`(?:(?![\\t\\n]|\\r\\n)${INVISIBLE.source}){1,32}|\\r(?=\\n)`, "gu");
/** What follows a character that ends a comment in some languages, though it does not end a line here. */
const AFTER_LINE_END = /[\r\u2028\u2029][^\n]+/g;

class Label extends WidgetType {
  constructor(readonly text: string) {
    super();
  }

  override eq(other: Label) {
    return other.text === this.text;
  }

  override ignoreEvent() {
    return false;
  }

  toDOM() {
    return Object.assign(document.createElement("span"), { className: "cm-exposed", textContent: this.text });
  }
}

class Space extends WidgetType {
  constructor(readonly height: number) {
    super();
  }

  toDOM() {
    const space = document.createElement("span");
    space.style.cssText = `display: inline-block; height: ${this.height}px; vertical-align: top`;
    return space;
  }
}

const label = (text: string, from: number, to: number) =>
  Decoration.replace({ widget: new Label(text) }).range(from, to);
const omitted = Decoration.replace({});
const uncoloured = Decoration.mark({ class: "cm-uncoloured" });

/** Labels for the wide gaps of `least` characters or more in a text that starts at `start`. */
const gapLabels = (text: string, start: number, least = 0) =>
  [...text.matchAll(GAP)]
    .filter(([gap]) => gap.length >= least && isWide(gap))
    .map(({ 0: gap, index }) => label(`${gap.length} blanks`, start + index, start + index + gap.length));

/** Labels for huge gaps and for runs of empty lines. */
export function foldGaps(doc: Text): DecorationSet {
  const labels: Range<Decoration>[] = [];
  const addGaps = (space: string, start: number) => {
    if (space.length >= HUGE) labels.push(...gapLabels(space, start, HUGE));
  };
  for (const { 0: space, index } of doc.toString().matchAll(WHITE_SPACE)) {
    const [first, last] = [space.indexOf("\n"), space.lastIndexOf("\n")];
    const empty = last - first < MANY_LINES ? 0 : doc.lineAt(index + last).number - doc.lineAt(index).number;
    if (empty >= MANY_LINES) {
      addGaps(space.slice(0, first), index);
      labels.push(label(count(empty, "empty line"), index + first + 1, index + last));
      addGaps(space.slice(last), index + last);
    } else addGaps(space, index);
  }
  return Decoration.set(labels);
}

/** These change the height of the document a lot, so they are found in all of it, and not only in what is drawn. */
const gaps = StateField.define<DecorationSet>({
  create: ({ doc }) => foldGaps(doc),
  update: (labels, { docChanged, newDoc }) => (docChanged ? foldGaps(newDoc) : labels),
  provide: (field) => EditorView.decorations.from(field),
});

/** The lines that the selection ends in stay in the page, whole, when they are far out of view. */
function keptLines({ state, viewport }: EditorView): Line[] {
  const { anchor, head } = state.selection.main;
  const outside = [anchor, head].filter((at) => at < viewport.from || at > viewport.to);
  return [...new Set(outside.map((at) => state.doc.lineAt(at).number))].map((line) => state.doc.line(line));
}

function spellOut(view: EditorView): DecorationSet {
  const { doc } = view.state;
  const kept = keptLines(view);
  // Drawing all of a minified line would take a minute.
  const found = kept
    .filter(({ length }) => length >= HUGE)
    .map(({ from, to }) =>
      Decoration.replace({ widget: new Space(view.lineBlockAt(from).height) }).range(from, to),
    );
  for (const { from, to } of [...view.visibleRanges, ...kept.filter(({ length }) => length < HUGE)]) {
    const text = doc.sliceString(from, to) + (doc.lineAt(to).to === to ? "\n" : "");
    found.push(...gapLabels(text, from));
    for (const { 0: run, index } of text.matchAll(INVISIBLE_RUN)) {
      const [start, end] = [from + index, from + index + run.length];
      const endsLine = text.startsWith("\r\n", index);
      found.push(endsLine ? omitted.range(start, end) : label(inert(run), start, end));
    }
    for (const { 0: rest, index } of text.matchAll(AFTER_LINE_END))
      found.push(uncoloured.range(from + index + 1, from + index + rest.length));
  }
  return Decoration.set(found, true);
}

const inView = ViewPlugin.define(
  (view) => ({
    labels: spellOut(view),
    update({ docChanged, viewportChanged, selectionSet }) {
      if (docChanged || viewportChanged || selectionSet) this.labels = spellOut(view);
    },
  }),
  { decorations: ({ labels }) => labels },
);

export const exposeHidden = [gaps, inView];
