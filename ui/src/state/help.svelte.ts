/** Whether the help is open. */
class HelpState {
  isOpen = $state(false);
  #opener: Element | null = null;

  /** Closing gives the focus back, unless the user has taken it elsewhere. */
  toggle = () => {
    const focused = document.activeElement;
    this.isOpen = !this.isOpen;
    if (this.isOpen) this.#opener = focused;
    else if (focused?.closest("#help") && this.#opener instanceof HTMLElement)
      this.#opener.focus({ preventScroll: true });
  };
}

export const help = new HelpState();
