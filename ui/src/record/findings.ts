import type { Finding, Severity } from "../model";
import { inert } from "../text";
import { describeLine } from "./code";

const ORDER: Severity[] = ["dangerous", "suspicious", "note"];

/** Sorts by severity. Equals keep their order, so that a finding stays where it is while it is being read. */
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

/** A finding's summary without the sentence that says what set it off, where that is shown by itself. */
export const plainSummary = ({ summary, set_off_by }: Finding) =>
  set_off_by === undefined ? summary : summary.replace(` It happened ${set_off_by}.`, "");

/** A finding as it is copied, with a line for each part. `word` names its severity. */
export const findingText = ({ summary, chain, why, source }: Finding, word: string) =>
  [
    `${word}: ${summary}`,
    chain.length > 0 && `Evidence: ${chain.map(({ label }) => label).join(" → ")}`,
    why,
    source && `Source: ${describeLine(source)}`,
  ]
    .flatMap((part) => (part ? inert(part) : []))
    .join("\n");

/** Splits off the notes. They don't affect the verdict, so they are shown after the findings that do. */
export const splitNotes = (findings: Finding[]) => ({
  warnings: findings.filter(({ severity }) => severity !== "note"),
  notes: findings.filter(({ severity }) => severity === "note"),
});
