import type { Finding, Severity } from "../model";

const ORDER: Severity[] = ["dangerous", "suspicious", "note"];

/** Equals keep their order, so that a finding stays where it is while it is being read. */
const worstFirst = (findings: Iterable<Finding>) =>
  [...findings].sort((a, b) => ORDER.indexOf(a.severity) - ORDER.indexOf(b.severity));

/** The findings of a run: live at first, then the report's. */
export class Findings {
  list: Finding[] = [];
  #byId = new Map<number, Finding>();

  add(finding: Finding) {
    this.list = worstFirst(this.#byId.set(finding.id, finding).values());
  }

  settle(final: Finding[]) {
    this.list = final;
  }
}

/** Notes weigh on no verdict, so they are shown apart, after what does. */
export const apart = (findings: Finding[]) => ({
  alarms: findings.filter(({ severity }) => severity !== "note"),
  notes: findings.filter(({ severity }) => severity === "note"),
});
