import "@xterm/xterm/css/xterm.css";
import { FitAddon } from "@xterm/addon-fit";
import { Terminal } from "@xterm/xterm";
import { terminals } from "../menus/editing";
import type { TerminalSize } from "../model";
import type { EventOf } from "../record/events";
import { stepName } from "../record/steps";
import { inert } from "../text";
import { OutputDecoder } from "./decoder";
import { TERMINAL_OPTIONS, SCROLLBACK } from "./options";
import { LineTimes } from "./line-times";

/** With more than this many characters still to be drawn, the run is made to wait. */
const BACKLOG = 1 << 16;

/** Output this close together counts as printed at one time. */
const GRAIN_MS = 10;

/** The largest terminal that is replayed, in columns or rows. */
const MAX_BYTES = 1000;

export type TerminalListener = { input(bytes: Iterable<number>): void; resize(size: TerminalSize): void };

/** The program's terminal. It draws and takes keys, and lets the program do nothing else. */
export class TerminalScreen {
  #terminal = new Terminal({ ...TERMINAL_OPTIONS, scrollback: SCROLLBACK, scrollOnEraseInDisplay: true });
  #fit = new FitAddon();
  #decoder = new OutputDecoder();
  #times = new LineTimes(this.#terminal);
  #highlightedAt: number | null = null;
  #backlog = 0;
  #usesRecordedSize = false;

  constructor(listener: TerminalListener) {
    const terminal = this.#terminal;
    terminal.loadAddon(this.#fit);
    // Swallowed: links (OSC 8), the clipboard (OSC 52), and erasing what has scrolled by (CSI 3 J).
    for (const code of [8, 52]) terminal.parser.registerOscHandler(code, () => true);
    terminal.parser.registerCsiHandler({ final: "J" }, ([what]) => what === 3);
    // Once no program is left to read them, Tab, Ctrl-C and Shift-F10 do what they do in any other part.
    terminal.attachCustomKeyEventHandler(
      (event) => isForProgram(event) && !(terminal.options.disableStdin && isForPage(event)),
    );
    terminal.onData((text) => listener.input(new TextEncoder().encode(text)));
    terminal.onBinary((bytes) => listener.input(Array.from(bytes, (byte) => byte.charCodeAt(0))));
    terminal.onResize(() => listener.resize(this.size));
  }

  get size(): TerminalSize {
    return { columns: this.#terminal.cols, rows: this.#terminal.rows };
  }

  /** Whether the scrollback is full, so that the oldest lines are being dropped. */
  get full(): boolean {
    return this.#terminal.buffer.normal.baseY >= SCROLLBACK;
  }

  /**
   * Draws the terminal in `element`, until the returned function is called. It can be shown again, with the output
   * that came meanwhile.
   */
  show(element: HTMLElement): () => void {
    if (this.#terminal.element) element.append(this.#terminal.element);
    else this.#terminal.open(element);
    terminals.set(this.#terminal.element ?? element, this.#terminal);
    if (!this.#usesRecordedSize) this.#fit.fit();
    // An editor beside it keeps the focus until the program has started.
    if (!document.activeElement?.closest(".cm-editor")) this.focus();
    const observer = new ResizeObserver(() => this.#usesRecordedSize || this.#fit.fit());
    observer.observe(element);
    return () => observer.disconnect();
  }

  focus() {
    this.#terminal.focus();
  }

  dispose() {
    this.#terminal.dispose();
  }

  /** Writes output and step headings. Resolves once there is room for more. */
  write(events: EventOf<"output" | "step">[]): Promise<void> {
    const pieces: { fromMs: number; toMs: number; text: string }[] = [];
    for (const event of events) {
      const text = event.kind === "step" ? heading(event) : this.#text(event);
      const last = pieces.at(-1);
      if (last && event.time_ms - last.fromMs < GRAIN_MS)
        [last.toMs, last.text] = [event.time_ms, last.text + text];
      else pieces.push({ fromMs: event.time_ms, toMs: event.time_ms, text });
    }
    if (pieces.length === 0) return Promise.resolve();
    return new Promise((resolve) => {
      for (const { fromMs, toMs, text } of pieces) {
        this.#backlog += text.length;
        // The terminal ignores a NUL, and calls back once it has got that far.
        this.#terminal.write("\0", () => this.#times.mark(fromMs, toMs));
        if (text) this.#terminal.write(text, () => (this.#backlog -= text.length));
      }
      if (this.#backlog < BACKLOG) resolve();
      else this.#terminal.write("\0", resolve);
    });
  }

  /** A pass prints to pipes even where the steps had a terminal, and a pipe's lines end without a return. */
  #text(output: EventOf<"output">): string {
    const text = this.#decoder.decode(output);
    return output.stream === "terminal" ? text : text.replace(/\n/g, "\r\n");
  }

  /** Highlights what was printed during `period`, and scrolls to it. Returns whether there is any. */
  highlight(period: [number, number] | null): boolean {
    const lines = period && this.#times.lines(...period);
    if (lines) {
      if (this.#highlightedAt !== period[0]) this.#terminal.scrollToLine(Math.max(0, lines[0] - 1));
      this.#terminal.selectLines(...lines);
    } else if (this.#highlightedAt !== null) {
      this.#terminal.clearSelection();
      this.#terminal.scrollToBottom();
    }
    this.#highlightedAt = lines ? period[0] : null;
    return lines !== null;
  }

  /** Takes the size that a stored run's terminal had, until `refit`. Null is for output that went to pipes. */
  async useRecordedSize(size: TerminalSize | null) {
    this.#usesRecordedSize = true;
    await new Promise<void>((resolve) => this.#terminal.write("\0", resolve));
    this.#terminal.options.disableStdin = true;
    if (size?.columns && size.rows)
      this.#terminal.resize(Math.min(size.columns, MAX_BYTES), Math.min(size.rows, MAX_BYTES));
  }

  refit() {
    this.#usesRecordedSize = false;
    this.#fit.fit();
  }

  /** Hides the cursor and takes no more keys. Resolves once all output is drawn. */
  close(): Promise<void> {
    this.#terminal.options.disableStdin = true;
    // The terminal narrows beside the verdict, and no program is left to redraw its last line.
    this.#terminal.options.reflowCursorLine = true;
    return new Promise((resolve) => this.#terminal.write("\x1b[?25l", resolve));
  }
}

/**
 * A step's heading. It first undoes what the last step may have left: half a sequence, the alternate screen, modes
 * and colours.
 */
function heading(step: EventOf<"step">): string {
  const reset = step.index === 0 ? "" : "\x18\x1b[?1047l\x1b[?1000l\x1b[!p\r\n";
  return `${reset}\x1b[1;36;48;2;23;58;68m ${inert(stepName(step).slice(0, 120))} \x1b[0m\r\n`;
}

const isForPage = ({ key, code, ctrlKey }: KeyboardEvent) =>
  key === "Tab" || key === "F10" || (ctrlKey && code === "KeyC");

/** Ctrl-Shift-C copies, Ctrl-Shift-V pastes and F6 leaves. Every other key is the program's. */
function isForProgram(event: KeyboardEvent): boolean {
  const chord = event.ctrlKey && event.shiftKey;
  return event.key !== "F6" && !(chord && (event.code === "KeyC" || event.code === "KeyV"));
}
