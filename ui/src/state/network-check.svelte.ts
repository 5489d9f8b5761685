import type { Allowance, NetworkPolicy, ReachableHosts, Problem, RunSubject } from "../model";
import * as shell from "../shell";

/**
 * A warning is on screen for this long before Run works, so that a click meant for the earlier screen can't skip it.
 */
const READING_MS = 1000;

/** Whether anything can leave the machine. */
export const hasRealHosts = ({ mode, registries, allow, fetch, follow_downloads }: NetworkPolicy) =>
  mode === "ask" || registries || follow_downloads || allow.length + fetch.length > 0;

export type CheckScope = { subject: RunSubject; profiles: string[]; allowances: Allowance[] };

/** Finds the real hosts that a run could reach under each of its profiles. No run starts before they are known. */
export class NetworkCheck {
  /** One result for each of the scope's profiles. */
  results = $state.raw<ReachableHosts[] | null>(null);
  problem = $state.raw<Problem | null>(null);
  /** Whether the user has had time to see the results. */
  seenByUser = $state(false);
  readonly loaded: Promise<void>;

  constructor(readonly scope: CheckScope) {
    this.loaded = this.#load();
  }

  /** The warnings, without duplicates. Only a few fit without scrolling, so those about credentials go first. */
  get notices(): Problem[] {
    return (this.results ?? [])
      .flatMap(({ notices }) => notices)
      .filter(({ message }, index, all) => all.findIndex((other) => other.message === message) === index)
      .sort((a, b) => +(b.code === "credentials") - +(a.code === "credentials"));
  }

  warnsOf({ message }: Problem): boolean {
    return this.notices.some((notice) => notice.message === message);
  }

  /** Whether the results are known, for the same profiles as `earlier`, and with no warning that it lacked. */
  addsNothingTo(earlier: NetworkCheck): boolean {
    const hasSameProfiles = this.scope.profiles.every((name) => earlier.scope.profiles.includes(name));
    return !!this.results && hasSameProfiles && this.notices.every((notice) => earlier.warnsOf(notice));
  }

  /** Checks again, and says whether the results are unchanged. */
  async isCurrent(): Promise<boolean> {
    const now = await this.#fetch().catch(() => null);
    return JSON.stringify(now) === JSON.stringify(this.results);
  }

  async #load() {
    try {
      this.results = await this.#fetch();
      if (this.notices.length === 0) this.seenByUser = true;
      else setTimeout(() => (this.seenByUser = true), READING_MS);
    } catch (problem) {
      this.problem = problem as Problem;
    }
  }

  #fetch(): Promise<ReachableHosts[]> {
    const { subject, profiles, allowances } = this.scope;
    return Promise.all(profiles.map((profile) => shell.outlook(subject, profile, allowances)));
  }
}
