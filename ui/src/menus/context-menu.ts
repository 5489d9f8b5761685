/** Gives elements a menu and Ctrl-C, and keeps WebKit's own menu from showing anywhere. */
import type { Attachment } from "svelte/attachments";
import { menu, type MenuItem } from "../state/menu.svelte";
import { copyText } from "./clipboard.svelte";
import { copySelection, editingItems, textAreaAt } from "./editing";

export type ContextMenu = {
  /** What Ctrl-C and the first item copy. */
  text?: string;
  /** Whether `text` keeps its lines. */
  lines?: boolean;
  /** The first item's label, if it is not "Copy". */
  label?: string;
  items?: MenuItem[];
  /** Where the keyboard opens the menu, if not below the focused element. */
  anchor?: Element | null;
};

/** `target` is the element that was clicked, or that has the focus. */
type MenuSource = (target: Element) => ContextMenu | null | undefined;

const sources = new WeakMap<Element, MenuSource>();

/** `<li {@attach contextMenu(() => ({ text: host, items }))}>`. The innermost element's menu is the one shown. */
export const contextMenu =
  (source: MenuSource): Attachment =>
  (element) => {
    sources.set(element, source);
    return () => sources.delete(element);
  };

export const copyItem = (label: string, text: string, lines = false): MenuItem => ({
  label,
  run: () => void copyText(text, lines),
});

export const itemsOf = ({ text, lines, label = "Copy", items = [] }: ContextMenu): MenuItem[] =>
  text ? [copyItem(label, text, lines), ...items] : items;

function menuAt(target: Element): ContextMenu {
  for (let element: Element | null = target; element; element = element.parentElement) {
    const found = sources.get(element)?.(target);
    if (found) return found;
  }
  return {};
}

function open(target: Element, point?: { x: number; y: number }) {
  if (target.closest("[role=menu]")) return;
  const own = menuAt(target);
  const editing = editingItems(target);
  // Beside the item that copies the selection, a second "Copy" has to say how it differs.
  const items = [...editing, ...itemsOf(editing.length > 0 ? { label: "Copy all", ...own } : own)];
  if (items.length === 0) return;
  const { left, top, bottom } = (own.anchor ?? target).getBoundingClientRect();
  const { x, y } = point ?? { x: left + 12, y: Math.min(bottom, top + 36) };
  menu.openAt(x, y, "Actions", items);
}

export function oncontextmenu(event: MouseEvent) {
  event.preventDefault();
  if (event.target instanceof Element) open(event.target, { x: event.clientX, y: event.clientY });
}

export function onkeydown(event: KeyboardEvent) {
  const { target, key, ctrlKey, shiftKey, altKey } = event;
  if (event.defaultPrevented || altKey || !(target instanceof Element)) return;
  // `keyCode` is that of C in a layout without Latin letters too.
  const isCopy = ctrlKey && (event.keyCode === 67 || key === "Insert");
  if (key === "ContextMenu" || (key === "F10" && shiftKey)) {
    event.preventDefault();
    open(target);
  } else if (isCopy) {
    // With nothing selected, WebKit would empty the clipboard.
    event.preventDefault();
    const area = textAreaAt(target);
    if (area?.selected) return void copySelection(area);
    const { text = "", lines } = menuAt(target);
    void copyText(text, lines);
  }
}
