/** What a finished run's summary says of its long lists, whatever is selected. */
import type { Focus, Page, PageRequest, Report, Sight } from "../model";
import { attemptOf, type Attempt } from "../record/attempts";
import { countChanges, look } from "../shell";
import { NO_PAGE } from "./view.svelte";

/** The first few attempts of a group, and how many it has. */
export type Group = { attempts: Attempt[]; total: number };

export type Account = Pick<Sight, "changed" | "only_looked_up"> & {
  blocked: Record<"files" | "network" | "syscalls", Group>;
  /** Outside the project, those in a home folder first. */
  missing: Group;
  /** How many changes can be kept, with those of the runs that it went on from. Null if they can't be read. */
  totalChanges: number | null;
};

const EVERYTHING: Focus = { process: null, events: null, range: null, search: "" };
const FIRST = { text: "", routine: false, unfolded: [], from: 0, lines: 8, selected: null };
const MISSING = ["path:^/home/", "path:^/root/", "-path:^/project/"];

const attempts = ({ lines }: Page) => lines.flatMap((line) => attemptOf(line) ?? []);
const blocked = (page = NO_PAGE) => ({ attempts: attempts(page), total: page.ranks.blocked });

export async function readAccount({ id: run, from }: Report): Promise<Account> {
  const requests: PageRequest[] = [
    ...(["files", "network", "syscalls"] as const).map((list) => ({
      ...FIRST,
      list,
      only: "blocked" as const,
    })),
    ...MISSING.map((text) => ({ ...FIRST, list: "files" as const, only: "missing" as const, text })),
  ];
  let sight: Sight;
  do sight = await look(run, EVERYTHING, requests);
  while (sight.behind);
  const [files, network, syscalls, ...missing] = sight.pages;
  const bySeq = new Map(missing.flatMap(attempts).map((attempt) => [attempt.event.seq, attempt]));
  return {
    changed: sight.changed,
    totalChanges: from ? await countChanges(run).catch(() => null) : sight.changed.reduce((a, b) => a + b),
    only_looked_up: sight.only_looked_up,
    blocked: { files: blocked(files), network: blocked(network), syscalls: blocked(syscalls) },
    missing: { attempts: [...bySeq.values()], total: missing.at(-1)?.total ?? 0 },
  };
}
