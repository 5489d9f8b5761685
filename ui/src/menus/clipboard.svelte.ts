/**
 * Writes to the clipboard. What is copied may be pasted into a terminal, so control and invisible characters are
 * spelled out, as they are on screen.
 */
import { inert, inertLines } from "../text";

const CONFIRMATION_MS = 1500;
const REFUSAL_MS = 8000;

class CopyOutcome {
  /** What came of the last copy, for as long as that is shown. */
  current = $state.raw<{ message: string; failed: boolean } | null>(null);
  #timer: ReturnType<typeof setTimeout> | undefined;

  show(message: string, failed: boolean) {
    this.current = { message, failed };
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => (this.current = null), failed ? REFUSAL_MS : CONFIRMATION_MS);
  }
}

export const copyOutcome = new CopyOutcome();

/**
 * Copies text unchanged, and resolves to whether it did. Empty text leaves the clipboard alone. WebKit allows the call
 * only during a click or a key press, so text that has yet to be read is passed as a promise.
 */
export async function copyVerbatim(text: string | Promise<string>): Promise<boolean> {
  const content = Promise.resolve(text).then(
    (text) => text || Promise.reject(new Error("There is no text.")),
  );
  try {
    await navigator.clipboard.write([new ClipboardItem({ "text/plain": content })]);
    copyOutcome.show("Copied", false);
    return true;
  } catch {
    if (await text)
      copyOutcome.show("Nothing was copied, because the clipboard refused the text. Try again.", true);
    return false;
  }
}

/** One value on one line or, with `lines`, a text that keeps its lines. */
export const spelledOut = (text: string, lines = false) => (lines ? inertLines(text) : inert(text));

export const copyText = (text: string, lines = false) => copyVerbatim(spelledOut(text, lines));
