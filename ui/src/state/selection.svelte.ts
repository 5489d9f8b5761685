import type { Finding, TimelineFilter } from "../model";

export type Range = [from: number, to: number];

export const NO_FILTER: TimelineFilter = { process: null, events: null, range: null, search: "" };

/** The process, finding, time range and search that filter every view of a run. */
export class Selection {
  process = $state.raw<{ id: number; pid: number; name: string } | null>(null);
  /** The selected finding's id. The finding itself is replaced as its evidence grows. */
  finding = $state<number | null>(null);
  range = $state.raw<Range | null>(null);
  search = $state("");

  get active(): boolean {
    return !!this.process || this.finding !== null || !!this.range || this.search.trim() !== "";
  }

  filter(findings: Finding[]): TimelineFilter {
    const finding = findings.find(({ id }) => id === this.finding);
    const events = finding ? [...finding.events, ...finding.chain.flatMap(({ event }) => event ?? [])] : null;
    return { process: this.process?.id ?? null, events, range: this.range, search: this.search };
  }

  clear() {
    this.process = this.finding = this.range = null;
    this.search = "";
  }
}
