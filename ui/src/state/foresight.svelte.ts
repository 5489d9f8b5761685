import type { Allowance, NetworkPolicy, Outlook, Problem } from "../model";
import * as shell from "../shell";

/** A warning is on screen for this long before Run works, so that a press already on its way can't skip it. */
const READING_MS = 1000;

/** Whether anything can leave the machine. */
export const hasRealHosts = ({ mode, registries, allow, fetch }: NetworkPolicy) =>
  mode === "ask" || registries || allow.length + fetch.length > 0;

export type Scope = { subject: shell.Subject; profiles: string[]; allowances: Allowance[] };

/** What a run could really reach, under each of its profiles. No run starts before it is known. */
export class Foresight {
  /** One for each of the scope's profiles. */
  outlooks = $state.raw<Outlook[] | null>(null);
  problem = $state.raw<Problem | null>(null);
  /** Whether the user has had the chance to see it. */
  shown = $state(false);
  readonly loaded: Promise<void>;

  constructor(readonly scope: Scope) {
    this.loaded = this.#load();
  }

  /** Only so much fits without scrolling, so the warning that matters most goes first. */
  get notices(): Problem[] {
    return (this.outlooks ?? [])
      .flatMap(({ notices }) => notices)
      .filter(({ message }, index, all) => all.findIndex((other) => other.message === message) === index)
      .sort((a, b) => +(b.code === "credentials") - +(a.code === "credentials"));
  }

  warnsOf({ message }: Problem): boolean {
    return this.notices.some((notice) => notice.message === message);
  }

  /** Whether what was shown is still true. */
  async holds(): Promise<boolean> {
    const now = await this.#look().catch(() => null);
    return JSON.stringify(now) === JSON.stringify(this.outlooks);
  }

  async #load() {
    try {
      this.outlooks = await this.#look();
      if (this.notices.length === 0) this.shown = true;
      else setTimeout(() => (this.shown = true), READING_MS);
    } catch (problem) {
      this.problem = problem as Problem;
    }
  }

  #look(): Promise<Outlook[]> {
    const { subject, profiles, allowances } = this.scope;
    return Promise.all(profiles.map((profile) => shell.outlook(subject, profile, allowances)));
  }
}
