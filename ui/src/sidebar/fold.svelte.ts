import { MediaQuery } from "svelte/reactivity";

const KEY = "sidebar-folded";

/** Whether the sidebar is down to its icons. In a narrow window it unfolds only for a moment, over the screen. */
export class Fold {
  #narrow = new MediaQuery("max-width: 1159px");
  #chosen = $state(localStorage.getItem(KEY) === "yes");
  #peeking = $state(false);

  get floating(): boolean {
    return this.#narrow.current && this.#peeking;
  }

  get folded(): boolean {
    return this.#narrow.current ? !this.#peeking : this.#chosen;
  }

  toggle() {
    if (this.#narrow.current) this.#peeking = !this.#peeking;
    else {
      this.#chosen = !this.#chosen;
      localStorage.setItem(KEY, this.#chosen ? "yes" : "no");
    }
  }

  settle() {
    this.#peeking = false;
  }
}
