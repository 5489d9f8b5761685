import { SvelteMap } from "svelte/reactivity";

/** A test suite can open hundreds of ports, so only the latest are offered unasked. */
const UNASKED = 2;

/** Which of the program's ports have a Preview card on screen. */
export class Offers {
  #wanted = new SvelteMap<number, boolean>();

  among(ports: Iterable<number>): number[] {
    return [...ports].filter((port, index, all) => this.#wanted.get(port) ?? index >= all.length - UNASKED);
  }

  dismiss(port: number) {
    this.#wanted.set(port, false);
  }

  recall(port: number) {
    this.#wanted.set(port, true);
  }
}
