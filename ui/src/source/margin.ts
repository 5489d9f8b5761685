/** The margin's marks and the chosen line, for a read-only CodeMirror view. */
import { type Extension, RangeSet, type Text } from "@codemirror/state";
import { Decoration, EditorView, gutter, GutterMarker } from "@codemirror/view";
import { mount, unmount } from "svelte";
import MarginMark from "./MarginMark.svelte";
import type { MarginNote } from "./marks";

const mounted = new WeakMap<Node, Record<string, unknown>>();

class Marker extends GutterMarker {
  constructor(readonly note: MarginNote) {
    super();
  }

  override eq(other: Marker) {
    return JSON.stringify(other.note) === JSON.stringify(this.note);
  }

  override toDOM() {
    const target = document.createElement("div");
    mounted.set(target, mount(MarginMark, { target, props: { note: this.note } }));
    return target;
  }

  override destroy(target: Node) {
    const component = mounted.get(target);
    if (component) void unmount(component);
  }
}

const widthOf = ({ state, severity, events }: MarginNote) =>
  (state ? state.length + 3 : 0) + (severity ? 3 : 0) + (events ? 3 + Math.min(3, `${events}`.length) : 0);

/** `notes` are in the order of their lines. The widest sets the margin's width, so that scrolling does not. */
export function margin(doc: Text, notes: MarginNote[]): Extension {
  const inFile = notes.filter(({ line }) => line >= 1 && line <= doc.lines);
  if (inFile.length === 0) return [];
  const markers = RangeSet.of(inFile.map((note) => new Marker(note).range(doc.line(note.line).from)));
  const widest = inFile.reduce((most, note) => (widthOf(note) > widthOf(most) ? note : most));
  return gutter({ class: "cm-marks", markers: () => markers, initialSpacer: () => new Marker(widest) });
}

const chosen = Decoration.line({ attributes: { "aria-current": "true" } });

export function chosenLine(doc: Text, line: number | null): Extension {
  if (line === null || line < 1 || line > doc.lines) return [];
  return EditorView.decorations.of(Decoration.set(chosen.range(doc.line(line).from)));
}
