import type { Allowance, Diagnosis, Example, Problem, Report, RunInfo } from "../model";
import * as shell from "../shell";
import { baseName } from "../text";
import { Draft } from "./draft.svelte";
import { loadGlossary } from "./glossary.svelte";
import { Guest } from "./guest.svelte";
import { Job } from "./job.svelte";
import { Library } from "./library.svelte";
import { Replay } from "./replay.svelte";
import type { Run } from "./run.svelte";

export type Page = "start" | "snippet" | "history" | "profiles" | "settings";

/** What the window has open, and which of it is on show. `draft`, `run` and what acts on them mean that one. */
export class Desk {
  /** In the order in which they were opened. A stored run is not among them: it is open only while on show. */
  jobs = $state.raw<Job[]>([]);
  shown = $state.raw<Job | null>(null);
  /** What is on show when no job is. */
  page = $state<Page>("start");
  /** The stored run on show. */
  visited = $state<string | null>(null);
  snippet = $state("");
  diagnosis = $state.raw<Diagnosis | null>(null);
  /** Why the last thing offered was not opened. */
  problem = $state.raw<Problem | null>(null);
  examples = $state.raw<Example[]>([]);
  dragging = $state(false);
  readonly recent = new Library();
  /** For History, where it is searched. */
  readonly library = new Library(this.recent);
  #visits = 0;

  get draft(): Draft | null {
    return this.shown?.draft ?? null;
  }

  get run(): Run | null {
    return this.shown?.run ?? null;
  }

  get repeating(): boolean {
    return this.shown?.repeating ?? false;
  }

  attach() {
    shell.attach((signal) => this.#hear(signal)).catch(this.fail);
    this.diagnose();
    shell.examples().then((examples) => (this.examples = examples), this.fail);
    loadGlossary().catch(this.fail);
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
    shell.choose(folder).catch(this.fail);
  }

  chooseExample(name: string) {
    shell.chooseExample(name).catch(this.fail);
  }

  start() {
    this.problem = null;
    void this.shown?.start();
  }

  async again(allowance?: Allowance) {
    await this.shown?.again(allowance);
  }

  edit() {
    this.problem = null;
    this.shown?.edit();
  }

  /** The others go on. */
  show(job: Job | null) {
    this.#visits++;
    if (job === this.shown) return;
    if (this.visited) this.shown?.close();
    this.shown = job;
    this.problem = this.visited = null;
    job?.load().catch((problem: Problem) => {
      this.close(job);
      this.problem = problem;
    });
  }

  /** Shows the next job in the sidebar, or the one before. */
  cycle(by: 1 | -1) {
    const at = this.shown ? this.jobs.indexOf(this.shown) : -1;
    const next = this.jobs.at(at < 0 ? Math.min(by, 0) : (at + by) % this.jobs.length);
    if (next) this.show(next);
  }

  /** Back to Start, or to History if that is where this was opened from. A live run stays. */
  close(job = this.shown) {
    if (!job || job.live) return;
    if (job === this.shown) this.show(null);
    if (this.jobs.includes(job)) job.close();
    this.jobs = this.jobs.filter((other) => other !== job);
  }

  go(page: Page) {
    this.show(null);
    this.problem = null;
    this.#lay(page);
  }

  home() {
    this.go("start");
  }

  browse(selected: string | null = null) {
    this.go("history");
    // An old list would shift under the pointer when the new one came.
    this.library.history = null;
    this.library.find("");
    this.library.selected = selected;
  }

  compare(id: string) {
    if (this.shown) this.browse(id);
    this.library.comparing = id;
  }

  /** Shows a run, whether it is open here already or stored. */
  reopen(id: string) {
    const open = this.jobs.find((job) => job.runId === id);
    if (open) return this.show(open);
    if (id === this.visited) return;
    void this.#visit(
      id,
      async (report) => () => {
        const job = new Job(baseName(report.path));
        job.run = new Replay(report, (problem) => {
          this.close(job);
          this.problem = problem;
        });
        this.show(job);
        this.visited = id;
      },
      true,
    );
  }

  continueFrom(id: string) {
    void this.#visit(id, async (report) => this.#adding(await Draft.after(report)));
  }

  /** Leads to Ready with a stored run's choices, for its project as that is now. */
  repeat(id: string) {
    void this.#visit(id, async (report) => {
      if (!report.from) return () => void shell.openAgain(id).catch(this.fail);
      const draft = await Draft.after(await shell.report(report.from));
      draft.repeat(report);
      return this.#adding(draft);
    });
  }

  /** Deletes a stored run, and closes what shows it. */
  async remove(id: string) {
    await this.library.remove(id);
    if (!this.library.refusal) this.close(this.jobs.find((job) => job.runId === id) ?? null);
  }

  fail = (problem: Problem) => {
    this.problem = problem;
  };

  #hear(signal: shell.Signal) {
    if (signal.kind === "drag") this.dragging = signal.over;
    else if (signal.kind === "show") this.reopen(signal.run);
    else if (signal.kind === "guest") this.#receive(signal.info, signal.starter);
    else {
      const jobs = signal.openings.map((opening) => new Job(opening.name, opening));
      this.jobs = [...this.jobs, ...jobs];
      if (jobs[0]) {
        this.show(jobs[0]);
        this.#lay("start");
      }
      this.problem = signal.refusal;
    }
  }

  /** It takes nobody's place on show, and at its end it joins the recent runs unless it is being watched. */
  #receive(info: RunInfo, starter: shell.Starter) {
    if (this.jobs.some((job) => job.runId === info.id)) return;
    const job = new Job(baseName(info.path));
    job.run = new Guest(info, starter, () => job === this.shown || this.close(job));
    this.jobs = [...this.jobs, job];
  }

  #lay(page: Page) {
    this.page = page;
    Object.assign(this.library, { search: "", pair: null, comparing: null, refusal: null });
  }

  #adding(draft: Draft) {
    return () => {
      const job = new Job(draft.project.name);
      job.draft = draft;
      this.jobs = [...this.jobs, job];
      this.show(job);
    };
  }

  /** `prepare` gives the step that shows its result, which is dropped if the user has gone elsewhere meanwhile. */
  async #visit(id: string, prepare: (report: Report) => Promise<() => void>, brief = false) {
    const visit = ++this.#visits;
    const arrive = await shell
      .report(id, brief)
      .then(prepare)
      .catch((problem: Problem) => () => this.fail(problem));
    if (visit !== this.#visits) return;
    this.library.comparing = null;
    arrive();
  }
}
