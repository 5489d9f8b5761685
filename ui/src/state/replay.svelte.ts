import type { Problem, Report, RunEvent } from "../model";
import type { EventOf } from "../record/events";
import * as shell from "../shell";
import { typedLine } from "../stored/words";
import { baseName } from "../text";
import { Run, type Phase } from "./run.svelte";

/** A stored run, brought back by playing its events as they came. */
export class Replay extends Run {
  /** The share of its events that have been played. */
  progress = $state(0);
  #left = false;

  constructor(
    readonly stored: Report,
    private failed: (problem: Problem) => void,
  ) {
    const { id, path, plan, command, profile, trace_all } = stored;
    const work: shell.Work = plan.length
      ? { kind: "vetting", steps: plan }
      : { kind: "command", line: typedLine(command), profile: profile.name };
    super(baseName(path), { subject: { run: id }, work, allowances: [], trace_all }, failed);
  }

  override get phase(): Phase {
    return this.report ? "done" : "reading";
  }

  override start() {
    this.#play().catch((problem: Problem) => this.#left || this.failed(problem));
  }

  override leave() {
    this.#left = true;
    void shell.release(this.stored.id);
  }

  async #play() {
    const { id, terminal, counts } = this.stored;
    await this.screen.imitate(terminal);
    for (let after = 0; !this.#left;) {
      const events = await shell.events(id, after);
      const last = events.at(-1);
      if (this.#left) return;
      if (!last) {
        this.info = this.stored;
        await this.finish(this.stored);
        return this.screen.refit();
      }
      await this.#draw(events);
      after = last.seq;
      this.progress = after / Math.max(after, counts.events);
    }
  }

  async #draw(events: RunEvent[]) {
    let printed: EventOf<"output" | "step">[] = [];
    for (const event of events) {
      this.record.add(event);
      if (event.kind === "output" || event.kind === "step") printed.push(event);
      if (event.kind !== "resize") continue;
      await this.screen.write(printed);
      await this.screen.imitate(event);
      printed = [];
    }
    await this.screen.write(printed);
  }
}
