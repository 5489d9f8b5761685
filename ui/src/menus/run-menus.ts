/** The menus of a run's rows, hosts and evidence: copy, filter by this, and show the source. */
import type { LineKey, PageRequest, RunEvent, TimelineFilter, TimelineLine } from "../model";
import { keyOf } from "../record/attempts";
import { describeLine } from "../record/code";
import { lineText, lineValues } from "../record/line-text";
import { hostTerm, lineTerms } from "../record/search-terms";
import { queryTimeline } from "../shell";
import type { ListView } from "../state/list-view.svelte";
import type { MenuItem } from "../state/menu.svelte";
import type { Run } from "../state/run.svelte";
import { NO_FILTER } from "../state/selection.svelte";
import { copyItem, type ContextMenu } from "./context-menu";

/** A hint has room for less than this. */
const HINT_LENGTH = 200;
const ALL_EVENTS = { list: "events", text: "", routine: true, only: null, unfolded: [] as string[] } as const;

type ListRequest = Omit<PageRequest, "selected" | "from" | "lines">;

/** Reads a line in full, since a list holds only the start of a long text. */
async function readLine(run: Run, filter: TimelineFilter, list: ListRequest, selected: LineKey) {
  if (run.id === undefined) return;
  const { pages } = await queryTimeline(run.id, filter, [{ ...list, selected, from: 0, lines: 0 }]);
  return pages[0]?.selected?.[1];
}

const filterItem = (run: Run, name: string, term: string): MenuItem => ({
  label: `Filter by this ${name}`,
  run: () => run.layout.addSearchTerm(term),
});

function sourceItems(run: Run, event: RunEvent | undefined): MenuItem[] {
  const label = "Show the source";
  if (event?.kind === "dropped") return event.sha256 ? [{ label, run: () => run.showSource(event) }] : [];
  const at = event?.source;
  return at ? [{ label, hint: describeLine(at), run: () => run.showSource(at) }] : [];
}

function lineItems(run: Run, line: TimelineLine): MenuItem[] {
  const event = line.line === "process" ? line.execs.at(-1) : line.line === "event" ? line.event : undefined;
  return [
    ...Object.entries(lineValues(line)).flatMap(([name, value]) =>
      value ? { ...copyItem(`Copy ${name}`, value), hint: value.slice(0, HINT_LENGTH) } : [],
    ),
    ...(line.line === "event" && line.printed ? [copyItem("Copy text", line.printed, true)] : []),
    ...lineTerms(line).map(([name, term]) => filterItem(run, name, term)),
    ...sourceItems(run, event),
  ];
}

/** The menu of a row of `view` or, without one, of the summary. A row that has left its list is copied as it shows. */
export async function lineMenu(run: Run, shown: TimelineLine, view?: ListView): Promise<ContextMenu> {
  const [filter, list] = view ? [run.filter, view.request] : [NO_FILTER, ALL_EVENTS];
  const line = (await readLine(run, filter, list, keyOf(shown))) ?? shown;
  return { label: "Copy row", text: lineText(line), items: lineItems(run, line) };
}

/** The items for an event that a finding cites. */
export async function eventItems(run: Run, seq: number): Promise<MenuItem[]> {
  const line = await readLine(run, NO_FILTER, ALL_EVENTS, seq);
  return line ? lineItems(run, line) : [];
}

/** `host` has no port. */
export function hostMenu(run: Run, host: string): ContextMenu {
  const term = hostTerm(host);
  const filter = () => {
    run.layout.open("network", { routine: true, text: "" });
    if (term) run.layout.addSearchTerm(term);
  };
  return {
    label: "Copy host",
    text: host,
    items: term ? [{ label: "Filter by this host", run: filter }] : [],
  };
}
