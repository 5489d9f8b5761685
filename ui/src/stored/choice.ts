/**
 * Turns ticks into the paths that keeping takes.
 *
 * To the engine, a path that is given outright is chosen by name, which lifts its guards. A tick must not do that.
 * So a path is given only if a survey, the preview of keeping everything, had no objection to it.
 */
import type { Exclusion, Keeping } from "../model";
import { walk, type ChangeTree, type Node } from "./tree";

export type Choice = { paths: string[]; withheld: Exclusion[] };

/** Whole areas name nothing, so they need no survey. */
export const needsSurvey = ({ roots }: ChangeTree) =>
  roots.some(({ ticked, leaves }) => ticked > 0 && ticked < leaves);

export const tickedAreas = ({ roots }: ChangeTree) =>
  roots.filter(({ ticked }) => ticked > 0).map(({ path }) => path);

/** `named` are the paths that the user has included one by one, having read why they were left out. */
export function choose(tree: ChangeTree, named: string[], survey: Keeping | null): Choice {
  const kept = new Set(survey?.kept.map(({ path }) => path));
  // What is both kept and listed as left out has only lost a set-id bit.
  const barred = new Map(
    survey?.left_out.filter(({ path }) => !kept.has(path)).map((out) => [out.path, out]),
  );

  function objection({ path, change, parent }: Node): Exclusion | undefined {
    if (!change || !parent || named.includes(path)) return undefined;
    // Naming a renamed file names its old path too.
    const found = barred.get(path) ?? barred.get(change.from ?? path);
    if (found) return { ...found, path };
    // Where a link leads depends on what else is kept, so the survey can't vouch for it.
    if (change.type !== "symlink" || change.change === "deleted") return undefined;
    return { path, reason: "It is a link, ticked without the rest of its folder.", can_be_named: true };
  }

  const paths = new Set(named);
  const withheld: Exclusion[] = [];
  const isWhole = (node: Node) => node.ticked === node.leaves;
  const isTaken = (node: Node) => isWhole(node) && !objection(node);
  for (const node of walk(tree.roots, (node) => node.ticked > 0 && !isTaken(node))) {
    if (!isWhole(node)) continue;
    const against = objection(node);
    if (against) withheld.push(against);
    else paths.add(node.path);
  }
  return { paths: [...paths], withheld };
}
