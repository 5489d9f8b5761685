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

/** Copies text unchanged, which is only for what the user is editing. Resolves to whether it was copied. */
export async function copyVerbatim(text: string): Promise<boolean> {
  if (!text) return false;
  try {
    await navigator.clipboard.writeText(text);
    copyOutcome.show("Copied", false);
    return true;
  } catch {
    copyOutcome.show("Nothing was copied, because the clipboard refused the text. Try again.", true);
    return false;
  }
}

/** Copies one value on one line or, with `lines`, a text that keeps its lines. WebKit needs a click or key for it. */
export const copyText = (text: string, lines = false) => copyVerbatim(lines ? inertLines(text) : inert(text));
