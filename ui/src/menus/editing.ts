/** Cut, Copy, Paste and Select all, for each kind of place that has text to select. */
import { EditorView } from "@codemirror/view";
import type { Terminal } from "@xterm/xterm";
import type { MenuItem } from "../state/menu.svelte";
import { inertLines } from "../text";
import { copyVerbatim } from "./clipboard.svelte";

type TextArea = {
  selected: string;
  selectAll?: () => void;
  /** Deletes the selection, where the text can be edited. */
  remove?: () => void;
  /** The keys that paste, where anything can be pasted. */
  pasteKeys?: string;
};

/** The terminals that have been drawn, by their element. */
export const terminals = new WeakMap<Element, Terminal>();

const EDITABLE = "textarea, input:not([type=checkbox], [type=radio], [type=range])";

export function textAreaAt(target: Element): TextArea | null {
  const terminal = terminals.get(target.closest(".xterm") ?? target);
  if (terminal) {
    return {
      selected: terminal.getSelection(),
      selectAll: () => terminal.selectAll(),
      pasteKeys: terminal.options.disableStdin ? undefined : "Ctrl-Shift-V",
    };
  }
  const field = target.closest<HTMLInputElement | HTMLTextAreaElement>(EDITABLE);
  if (field) {
    // A field for numbers does not tell where its selection is.
    const { value, selectionStart: start, selectionEnd: end } = field;
    return {
      selected: start === null || end === null ? String(getSelection()) : value.slice(start, end),
      selectAll: () => field.select(),
      ...(!field.readOnly && { remove: () => document.execCommand("delete"), pasteKeys: "Ctrl-V" }),
    };
  }
  const frame = target.closest<HTMLElement>(".cm-editor");
  const editor = frame && EditorView.findFromDOM(frame);
  if (editor) {
    const { state } = editor;
    return {
      selected: state.sliceDoc(state.selection.main.from, state.selection.main.to),
      selectAll: () => {
        editor.dispatch({ selection: { anchor: 0, head: editor.state.doc.length } });
        editor.focus();
      },
      ...(!state.readOnly && {
        remove: () => editor.dispatch(editor.state.replaceSelection(""), { userEvent: "delete.cut" }),
        pasteKeys: "Ctrl-V",
      }),
    };
  }
  const selected = String(getSelection());
  return selected ? { selected } : null;
}

/** What the user is editing is copied as it is. Any other selection is copied as it shows, where a tab is a gap. */
export const copySelection = ({ selected, remove }: TextArea) =>
  copyVerbatim(remove ? selected : selected.split("\t").map(inertLines).join("\t"));

/** Paste only names its keys: a page that could paste by itself could read the clipboard at any time. */
export function editingItems(target: Element): MenuItem[] {
  const area = textAreaAt(target);
  if (!area) return [];
  // Text that is selected elsewhere on the page is not what was pointed at.
  if (!area.selectAll && !getSelection()?.getRangeAt(0).intersectsNode(target)) return [];
  const { selected, selectAll, remove, pasteKeys } = area;
  const disabled = !selected;
  const copy = () => copySelection(area);
  const items: MenuItem[] = [];
  if (remove) items.push({ label: "Cut", disabled, run: () => void copy().then((done) => done && remove()) });
  items.push({ label: "Copy", disabled, run: () => void copy() });
  if (pasteKeys) items.push({ label: `Paste with ${pasteKeys}`, disabled: true, run: () => {} });
  if (selectAll) items.push({ label: "Select all", run: selectAll });
  return items;
}
