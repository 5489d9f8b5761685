import type {
  Allowance,
  AppEvent,
  Diagnosis,
  Example,
  Frontend,
  Problem,
  Report,
  RunInfo,
  RunSubject,
  SourceLine,
} from "../model";
import * as shell from "../shell";
import { baseName } from "../text";
import { RunDraft } from "./draft.svelte";
import { enlarged } from "./enlarged.svelte";
import { loadGlossary } from "./glossary.svelte";
import { ExternalRun } from "./external-run.svelte";
import { OpenItem } from "./open-item.svelte";
import { StoredRuns } from "./stored-runs.svelte";
import { Replay } from "./replay.svelte";
import type { Run } from "./run.svelte";
import { settings } from "./settings.svelte";
import { unsavedWork } from "./unsaved.svelte";

export type AppPage = "start" | "snippet" | "history" | "profiles" | "settings";

/** Everything that the window has open. `draft`, `run` and the methods that use them mean the current item. */
export class AppState {
  /** The open items, oldest first. A stored run is not listed: it is open only while it is `current`. */
  openItems = $state.raw<OpenItem[]>([]);
  current = $state.raw<OpenItem | null>(null);
  /** The page shown while there is no current item. */
  page = $state<AppPage>("start");
  /** The id of the current item, if that is a stored run. */
  storedRunId = $state<string | null>(null);
  snippet = $state("");
  /** The URL, package or install line in Start's field. It stays until it has been fetched, so that it can be corrected. */
  sourceText = $state("");
  diagnosis = $state.raw<Diagnosis | null>(null);
  /** Why the last path or run could not be opened. */
  problem = $state.raw<Problem | null>(null);
  examples = $state.raw<Example[]>([]);
  dragging = $state(false);
  readonly recent = new StoredRuns();
  /** The History page's list, which can be searched. */
  readonly storedRuns = new StoredRuns(this.recent);
  #navigations = 0;

  get draft(): RunDraft | null {
    return this.current?.draft ?? null;
  }

  get run(): Run | null {
    return this.current?.run ?? null;
  }

  get repeating(): boolean {
    return this.current?.repeating ?? false;
  }

  attach() {
    shell.attach((event) => this.#onEvent(event)).catch(this.fail);
    this.diagnose();
    shell.examples().then((examples) => (this.examples = examples), this.fail);
    loadGlossary().catch(this.fail);
    settings.load().catch(this.fail);
  }

  diagnose() {
    this.diagnosis = null;
    void shell
      .doctor()
      .catch(({ message, remedy }: Problem): Diagnosis => ({
        ok: false,
        checks: [{ name: "Belljar", state: "off", detail: message, remedy }],
      }))
      .then((diagnosis) => (this.diagnosis = diagnosis));
  }

  choose(folder: boolean) {
    shell.pickPath(folder).catch(this.fail);
  }

  chooseExample(name: string) {
    shell.chooseExample(name).catch(this.fail);
  }

  /** Puts something in Start's field, and fetches nothing. */
  offerSource(text: string) {
    this.home();
    this.sourceText = text;
  }

  fetchSource() {
    shell.openSource(this.sourceText).catch(this.fail);
  }

  start() {
    this.problem = null;
    void this.current?.start();
  }

  async again(allowance?: Allowance) {
    await this.current?.again(allowance);
  }

  edit() {
    this.problem = null;
    this.current?.edit();
  }

  /** Makes `item` the current one. The other items keep running. */
  show(item: OpenItem | null) {
    this.#navigations++;
    if (item === this.current) return;
    if (this.storedRunId) this.current?.close();
    this.current = item;
    this.problem = this.storedRunId = null;
    const wasOpening = item?.draft === null;
    item?.load().then(
      () => {
        if (wasOpening && item.isRemote && item.draft) this.sourceText = "";
      },
      (problem: Problem) => {
        this.close(item);
        this.problem = problem;
      },
    );
  }

  /** Shows the next item in the sidebar, or the one before. */
  cycle(by: 1 | -1) {
    const at = this.current ? this.openItems.indexOf(this.current) : -1;
    const next = this.openItems.at(at < 0 ? Math.min(by, 0) : (at + by) % this.openItems.length);
    if (next) this.show(next);
  }

  /** Closes an item, unless it is running. The page that it was opened from, Start or History, comes back. */
  close(item = this.current) {
    if (!item || item.live) return;
    if (item.script?.isOnlyHere) this.show(item);
    item.confirmDiscard(() => {
      if (item.live) return;
      if (item === this.current) this.show(null);
      if (this.openItems.includes(item)) item.close();
      this.openItems = this.openItems.filter((other) => other !== item);
    });
  }

  go(page: AppPage) {
    this.show(null);
    this.problem = null;
    this.#setPage(page);
  }

  home() {
    this.go("start");
  }

  browse(selected: string | null = null) {
    this.go("history");
    // An old list would shift under the pointer when the new one came.
    this.storedRuns.history = null;
    this.storedRuns.find("");
    this.storedRuns.selected = selected;
  }

  compare(id: string) {
    if (this.current) this.browse(id);
    this.storedRuns.comparing = id;
  }

  /** Shows a run, whether it is open here already or stored. */
  async reopen(id: string) {
    const open = this.openItems.find((item) => item.runId === id);
    if (open) return this.show(open);
    if (id === this.storedRunId) return;
    await this.#navigate(id, async (report) => () => {
      const item = new OpenItem(baseName(report.path));
      item.run = new Replay(report, (problem) => {
        this.close(item);
        this.problem = problem;
      });
      this.show(item);
      this.storedRunId = id;
    });
  }

  /** Follows a link to a line. A link on a page of no item, such as a comparison, opens its run first. */
  async showSource(subject: RunSubject, at: SourceLine) {
    if (!this.current && "run" in subject) await this.reopen(subject.run);
    if (this.run) return this.run.showSource(at);
    enlarged.pane = null;
    if (this.current?.script) this.current.script.goToLine(at.line);
    else this.draft?.source.show(at);
  }

  continueFrom(id: string) {
    void this.#navigate(id, async (report) => this.#prepareAdd(await RunDraft.after(report)));
  }

  /** Opens the Ready screen with a stored run's choices, for its project as that is now. */
  repeat(id: string) {
    void this.#navigate(id, async (report) => {
      if (!report.from) return () => void shell.openAgain(id).catch(this.fail);
      const draft = await RunDraft.after(await shell.report(report.from));
      draft.repeat(report);
      return this.#prepareAdd(draft);
    });
  }

  /** Deletes a stored run, and closes the item that shows it. */
  async remove(id: string) {
    await this.storedRuns.remove(id);
    if (!this.storedRuns.actionError) this.close(this.openItems.find((item) => item.runId === id) ?? null);
  }

  fail = (problem: Problem) => {
    this.problem = problem;
  };

  #onEvent(event: AppEvent) {
    if (event.kind === "drag") this.dragging = event.over;
    else if (event.kind === "show") this.reopen(event.run);
    else if (event.kind === "show_unsaved") unsavedWork()[0]?.show();
    else if (event.kind === "source_dropped") this.offerSource(event.text);
    else if (event.kind === "external_run") this.#addExternalRun(event.info, event.frontend);
    else {
      const openItems = event.paths.map((path) => new OpenItem(path.name, path));
      this.openItems = [...this.openItems, ...openItems];
      if (openItems[0]) {
        this.show(openItems[0]);
        this.#setPage("start");
      }
      this.problem = event.problem;
    }
  }

  /**
   * Lists another process's run without switching to it. At its end it moves to the recent runs, unless it is the
   * current item.
   */
  #addExternalRun(info: RunInfo, frontend: Frontend) {
    if (this.openItems.some((item) => item.runId === info.id)) return;
    const item = new OpenItem(baseName(info.path));
    item.run = new ExternalRun(info, frontend, () => item === this.current || this.close(item));
    this.openItems = [...this.openItems, item];
  }

  #setPage(page: AppPage) {
    this.page = page;
    Object.assign(this.storedRuns, { search: "", pair: null, comparing: null, actionError: null });
  }

  #prepareAdd(draft: RunDraft) {
    return () => {
      const item = new OpenItem(draft.project.name);
      item.draft = draft;
      this.openItems = [...this.openItems, item];
      this.show(item);
    };
  }

  /**
   * Loads a stored run's report. `prepare` returns a function that shows the result, which is not called if the user
   * has gone elsewhere meanwhile.
   */
  async #navigate(id: string, prepare: (report: Report) => Promise<() => void>) {
    const navigation = ++this.#navigations;
    const showResult = await shell
      .report(id)
      .then(prepare)
      .catch((problem: Problem) => () => this.fail(problem));
    if (navigation !== this.#navigations) return;
    this.storedRuns.comparing = null;
    showResult();
  }
}
