/** Gives elements a menu and Ctrl-C, and keeps WebKit's own menu from showing anywhere. */
import type { Attachment } from "svelte/attachments";
import type { Problem } from "../model";
import { menu, type MenuItem } from "../state/menu.svelte";
import { copyOutcome, copyText, copyVerbatim, spelledOut } from "./clipboard.svelte";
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
type MenuSource = (target: Element) => ContextMenu | Promise<ContextMenu | undefined> | null | undefined;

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

/** The menu of the innermost element that has one. If it can't be read, that is said, and there is none. */
async function menuAt(target: Element): Promise<ContextMenu> {
  let element: Element | null = target;
  while (element && !sources.has(element)) element = element.parentElement;
  try {
    return (await (element && sources.get(element)?.(target))) ?? {};
  } catch (problem) {
    copyOutcome.show(`This can't be copied. ${(problem as Problem).message}`, true);
    return {};
  }
}

/** Opens the menu of `target` at `point` or, for the keyboard, below it. */
export async function openMenu(target: Element, point?: { x: number; y: number }) {
  if (target.closest("[role=menu]")) return;
  const editing = editingItems(target);
  // Beside the item that copies the selection, a second "Copy" has to say how it differs.
  const fallback = editing.length > 0 ? "Copy all" : "Copy";
  const { text, lines, label = fallback, items: more = [], anchor } = await menuAt(target);
  const items = [...editing, ...(text ? [copyItem(label, text, lines)] : []), ...more];
  if (items.length === 0) return;
  const { left, top, bottom } = (anchor ?? target).getBoundingClientRect();
  const { x, y } = point ?? { x: left + 12, y: Math.min(bottom, top + 52) };
  menu.openAt(x, y, "Actions", items);
}

export function oncontextmenu(event: MouseEvent) {
  event.preventDefault();
  if (event.target instanceof Element) void openMenu(event.target, { x: event.clientX, y: event.clientY });
}

export function onkeydown(event: KeyboardEvent) {
  const { target, key, ctrlKey, shiftKey, altKey } = event;
  if (event.defaultPrevented || altKey || !(target instanceof Element)) return;
  // `keyCode` is that of C in a layout without Latin letters too.
  const isCopy = ctrlKey && (event.keyCode === 67 || key === "Insert");
  if (key === "ContextMenu" || (key === "F10" && shiftKey)) {
    event.preventDefault();
    void openMenu(target);
  } else if (isCopy) {
    // With nothing selected, WebKit would empty the clipboard.
    event.preventDefault();
    const area = textAreaAt(target);
    if (area?.selected) void copySelection(area);
    else void copyVerbatim(menuAt(target).then(({ text = "", lines }) => spelledOut(text, lines)));
  }
}
