/** Totals and first rows of a finished run's lists, for its summary. They ignore the selection. */
import type { TimelinePage, PageRequest, Report, TimelineSnapshot } from "../model";
import { attemptOf, type AttemptLine } from "../record/attempts";
import { countChanges, queryTimeline } from "../shell";
import { EMPTY_PAGE } from "./list-view.svelte";
import { NO_FILTER } from "./selection.svelte";

/** The first few attempts of a group, and the group's size. */
export type AttemptGroup = { attempts: AttemptLine[]; total: number };

export type RunTotals = Pick<TimelineSnapshot, "changed" | "only_looked_up"> & {
  blocked: Record<"files" | "network" | "syscalls", AttemptGroup>;
  /** Attempts on missing files outside the project. Those in a home folder come first. */
  missing: AttemptGroup;
  /** How many changes can be kept, including those of parent runs. Null if they can't be read. */
  totalChanges: number | null;
};

const FIRST_PAGE = { text: "", routine: false, unfolded: [], from: 0, lines: 8, selected: null };
const MISSING_SEARCHES = ["path:^/home/", "path:^/root/", "-path:^/project/"];

/** Reading more changes than this takes long enough to notice, so it begins before their tab is opened. */
const MANY_CHANGES = 10_000;

const attempts = ({ lines }: TimelinePage) => lines.flatMap((line) => attemptOf(line) ?? []);
const blocked = (page = EMPTY_PAGE) => ({ attempts: attempts(page), total: page.ranks.blocked });

export async function readRunTotals({ id: run, from }: Report): Promise<RunTotals> {
  const requests: PageRequest[] = [
    ...(["files", "network", "syscalls"] as const).map((list) => ({
      ...FIRST_PAGE,
      list,
      only: "blocked" as const,
    })),
    ...MISSING_SEARCHES.map((text) => ({
      ...FIRST_PAGE,
      list: "files" as const,
      only: "missing" as const,
      text,
    })),
  ];
  let snapshot: TimelineSnapshot;
  do snapshot = await queryTimeline(run, NO_FILTER, requests);
  while (snapshot.behind);
  const [files, network, syscalls, ...missing] = snapshot.pages;
  const bySeq = new Map(missing.flatMap(attempts).map((attempt) => [attempt.event.seq, attempt]));
  const ownChanges = snapshot.changed.reduce((a, b) => a + b);
  if (!from && ownChanges > MANY_CHANGES) countChanges(run).catch(() => {});
  return {
    changed: snapshot.changed,
    totalChanges: from ? await countChanges(run).catch(() => null) : ownChanges,
    only_looked_up: snapshot.only_looked_up,
    blocked: { files: blocked(files), network: blocked(network), syscalls: blocked(syscalls) },
    missing: { attempts: [...bySeq.values()], total: missing.at(-1)?.total ?? 0 },
  };
}
