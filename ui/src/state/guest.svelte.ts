import type { Problem, Report, RunInfo } from "../model";
import * as shell from "../shell";
import { baseName } from "../text";
import { orderOf } from "./replay.svelte";
import { Run } from "./run.svelte";

const STARTERS = { command_line: "Command line", agent: "Agent" };

/** A run that the command line or an agent started. It is watched and steered here, and takes no keys. */
export class Guest extends Run {
  override readonly starter: string;

  constructor(
    private given: RunInfo,
    starter: shell.Starter,
    private ended: () => void,
  ) {
    super(baseName(given.path), orderOf(given), ended);
    this.info = given;
    this.starter = STARTERS[starter];
  }

  override start() {
    const { id, terminal } = this.given;
    void this.screen.imitate(terminal).then(() => {
      // Its own terminal may be larger than this one, which would hide the latest lines.
      this.screen.refit();
      return shell
        .watchGuest(id, (message) => this.receive(message))
        .catch((lost: Problem) => this.receive({ lost }));
    });
  }

  protected override async finish(report: Report) {
    await super.finish(report);
    this.ended();
  }
}
