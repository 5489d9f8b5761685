/** Lets the keyboard reach a part that scrolls. WebKit doesn't, unless something in it takes the focus. */
export function scrollable(element: HTMLElement) {
  element.tabIndex = 0;
  element.style.outlineOffset = "-2px";
}
