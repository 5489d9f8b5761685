export type MenuItem = { label: string; hint?: string; disabled?: boolean; run: () => void };

type OpenMenu = { label: string; items: MenuItem[]; x: number; y: number; opener: Element | null };

/** The page's one pop-up menu. */
class MenuState {
  current = $state.raw<OpenMenu | null>(null);

  openAt(x: number, y: number, label: string, items: MenuItem[]) {
    this.current = { label, items, x, y, opener: document.activeElement };
  }

  openBelow(button: HTMLElement, label: string, items: MenuItem[]) {
    const { left, bottom } = button.getBoundingClientRect();
    this.current = { label, items, x: left, y: bottom + 4, opener: button };
  }

  /** Closes the menu, and gives the focus back. */
  close() {
    const opener = this.current?.opener;
    this.current = null;
    if (opener instanceof HTMLElement) opener.focus({ preventScroll: true });
  }
}

export const menu = new MenuState();
