import type { NetworkPolicy, Outlook, Problem } from "../model";
import * as shell from "../shell";

/** A warning is on screen for this long before Run works, so that a press already on its way can't skip it. */
const READING_MS = 1000;

/** Whether anything can leave the machine. */
export const hasRealHosts = ({ mode, registries, allow }: NetworkPolicy) =>
  mode === "ask" || registries || allow.length > 0;

/** What a run of one subject under one profile could really reach. No run starts before it is known. */
export class Foresight {
  outlook = $state.raw<Outlook | null>(null);
  problem = $state.raw<Problem | null>(null);
  /** Whether the user has had the chance to see it. */
  shown = $state(false);

  constructor(
    private subject: shell.Subject,
    private profile: string,
  ) {}

  async load() {
    try {
      this.outlook = await shell.outlook(this.subject, this.profile);
      if (this.outlook.notices.length === 0) this.shown = true;
      else setTimeout(() => (this.shown = true), READING_MS);
    } catch (problem) {
      this.problem = problem as Problem;
    }
  }

  /** Whether what was shown is still true. */
  async holds(): Promise<boolean> {
    const now = await shell.outlook(this.subject, this.profile).catch(() => null);
    return JSON.stringify(now) === JSON.stringify(this.outlook);
  }
}
