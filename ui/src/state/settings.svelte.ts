import type { TextSize, WindowSetting, WindowSettings } from "../model";
import * as shell from "../shell";

/** Smallest first. */
export const TEXT_SIZES: [TextSize, string][] = [
  ["small", "Small"],
  ["normal", "Normal"],
  ["large", "Large"],
  ["larger", "Larger"],
  ["largest", "Largest"],
];

/** The window's settings. The shell stores and applies them, and gets the requests one at a time. */
class SettingsState {
  current = $state.raw<WindowSettings | null>(null);
  #queue: Promise<unknown> = Promise.resolve();

  load = () => this.#request(shell.windowSettings);
  set = (setting: WindowSetting) => this.#request(() => shell.setWindowSetting(setting));

  /** Makes the text one step larger or smaller, or with 0, its normal size. */
  stepTextSize(by: -1 | 0 | 1) {
    return this.#request(() => {
      const at = TEXT_SIZES.findIndex(([size]) => size === this.current?.text_size);
      const size = by === 0 ? "normal" : TEXT_SIZES[at + by]?.[0];
      return size ? shell.setWindowSetting({ text_size: size }) : shell.windowSettings();
    });
  }

  #request(send: () => Promise<WindowSettings>): Promise<WindowSettings> {
    const answer = this.#queue.then(send).then((settings) => (this.current = settings));
    this.#queue = answer.catch(() => {});
    return answer;
  }
}

export const settings = new SettingsState();
