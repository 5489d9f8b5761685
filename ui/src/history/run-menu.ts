import { VERDICT_STYLES } from "../findings/verdict-styles";
import { copyItem, type ContextMenu } from "../menus/context-menu";
import type { RunSummary } from "../model";
import { joinFields } from "../record/line-text";
import type { StoredRuns } from "../state/stored-runs.svelte";
import { date, describeWork } from "../stored/format";
import { baseName } from "../text";

/** The menu of a stored run's row. It can filter `list`, if the row is in one. */
export function runMenu(run: RunSummary, list?: StoredRuns): ContextMenu {
  const verdict = run.verdict ? VERDICT_STYLES[run.verdict].word : "Running elsewhere";
  const filter = { label: "Filter by this project", run: () => list?.find(baseName(run.path)) };
  return {
    label: "Copy row",
    text: joinFields(date(run.started_at_ms), run.path, describeWork(run), verdict, run.id),
    items: [
      { ...copyItem(run.source ? "Copy source" : "Copy path", run.path), hint: run.path },
      { ...copyItem("Copy id", run.id), hint: run.id },
      ...(list ? [filter] : []),
    ],
  };
}
