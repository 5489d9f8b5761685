import { without } from "../allowances";
import type {
  Allowance,
  Problem,
  ProfileList,
  Project,
  Report,
  RunChoice,
  RunSubject,
  RunTask,
  StartRequest,
} from "../model";
import { defaultProfileProblem, startingChoice, type StartingChoice } from "../settings/starting-choice";
import * as shell from "../shell";
import { SourceBrowser } from "../source/browser.svelte";
import { typedLine } from "../stored/format";
import { baseName } from "../text";
import { NetworkCheck, type CheckScope } from "./network-check.svelte";
import { Plan } from "./plan.svelte";
import { Preflight } from "./preflight.svelte";
import { settings } from "./settings.svelte";
import { until } from "./until.svelte";

export const MODES = ["Vet in steps", "Run one command"] as const;

const REPLACED: Problem = {
  code: "bad_path",
  message: "The archive was replaced after it was scanned, so this page is about the new file.",
  remedy: "Check what will run before you start it.",
};

/** An opened project or a stored run, and the choices made for its next run. */
export class RunDraft {
  project: Project;
  line: string;
  profile: string;
  profiles: ProfileList;
  preflight: Preflight;
  readonly plan = new Plan();
  readonly source: SourceBrowser = new SourceBrowser({
    subject: () => this.subject,
    version: () => this.latestScan,
    reading: () => this.preflight.scan ?? this.parentRun ?? { findings: [], entry_points: [] },
    command: () => this.project.commands[0]?.line ?? "",
  });
  mode = $state<(typeof MODES)[number]>("Vet in steps");
  allowances = $state.raw<Allowance[]>([]);
  includeFolder = $state(false);
  traceAll = $state(false);
  /** Whether a vetting leaves out its passes. */
  quick = $state(false);
  hasRun = $state(false);
  /** The mode and profile that the settings and earlier runs gave it, until it is run or told to repeat a run. */
  remembered = $state.raw<StartingChoice | null>(null);
  /** Why the last press of Run, or the last change, failed. */
  startError = $state.raw<Problem | null>(null);
  /** A scan of changed code. It takes the place of `preflight` once it has ended, so that Ready does not flicker. */
  #nextScan = $state.raw<Preflight | null>(null);
  #networkChecks = $state(0);
  /** The inputs of the network check, as JSON, so that typing in a step does not count as a change. */
  #scope = $derived.by(() => {
    const all = this.vetting ? this.plan.rows.map(({ profile }) => profile) : [this.profile];
    const profiles = all.filter((name, index) => all.indexOf(name) === index).sort();
    const scope: CheckScope = { subject: this.subject, profiles, allowances: this.allowances };
    return JSON.stringify([scope, this.#networkChecks]);
  });
  /** The network check for the current profiles, allowances and subject. */
  readonly networkCheck = $derived(new NetworkCheck(JSON.parse(this.#scope)[0]));

  constructor(
    private origin: number | Report,
    project: Project,
    profiles: ProfileList,
  ) {
    this.profiles = $state.raw(profiles);
    this.project = $state.raw(project);
    this.line = $state(project.commands[0]?.line ?? "");
    this.profile = $state(profiles.profiles[0]?.name ?? "");
    this.preflight = $state.raw(this.#scan());
    if (this.parentRun) this.mode = "Run one command";
  }

  static async open(id: number): Promise<RunDraft> {
    const [project, profiles] = await Promise.all([
      shell.inspect({ id, include_folder: false }),
      shell.profiles(),
    ]);
    return new RunDraft(id, project, profiles).#recall();
  }

  /** A draft that starts on the files that a stored run left. */
  static async after(report: Report): Promise<RunDraft> {
    const { path, source } = report;
    const commands = [{ label: "Open a shell here", line: "bash", missing: null }];
    const project: Project = {
      name: baseName(path),
      path,
      kind: "folder",
      source,
      archive_sha256: null,
      folder: null,
      commands,
      notices: [],
    };
    return new RunDraft(report, project, await shell.profiles()).#recall();
  }

  get parentRun(): Report | null {
    return typeof this.origin === "number" ? null : this.origin;
  }

  get vetting(): boolean {
    return this.mode === "Vet in steps";
  }

  get subject(): RunSubject {
    const { origin } = this;
    return typeof origin === "number"
      ? { id: origin, include_folder: this.includeFolder }
      : { run: origin.id };
  }

  get hasWork(): boolean {
    return this.vetting ? this.plan.runnable && !this.preflight.pending : this.line.trim() !== "";
  }

  get runnable(): boolean {
    return this.hasWork && this.networkCheck.seenByUser;
  }

  get isRereading(): boolean {
    return this.#nextScan !== null;
  }

  get latestScan(): Preflight {
    return this.#nextScan ?? this.preflight;
  }

  get request(): StartRequest {
    const { subject, allowances, line, profile } = this;
    const task: RunTask = this.vetting
      ? { kind: "vetting", steps: this.plan.steps, quick: this.quick }
      : { kind: "command", line, profile };
    return { subject, task, allowances, trace_all: this.traceAll };
  }

  /** Copies a stored run's command or steps. Its allowances are not carried over. */
  repeat({ plan, command, profile, trace_all, quick }: Report) {
    const exists = (wanted: string) => this.profiles.profiles.some(({ name }) => name === wanted);
    this.remembered = null;
    this.traceAll = trace_all;
    this.quick = quick;
    if (plan.length > 0) {
      if (!this.parentRun) this.mode = "Vet in steps";
      if (plan.every((step) => exists(step.profile))) this.plan.adopt(plan);
      return;
    }
    this.mode = "Run one command";
    this.line = typedLine(command);
    this.profile = exists(profile.name) ? profile.name : (this.profiles.profiles[0]?.name ?? "");
  }

  /** Keeps the mode and profile for next time. That is only a convenience, so a failure is not reported. */
  remember() {
    const choice: RunChoice = this.vetting ? { kind: "vetting" } : { kind: "command", profile: this.profile };
    shell.rememberChoice(this.subject, choice).catch(() => {});
    this.remembered = null;
  }

  recheckNetwork() {
    this.#networkChecks++;
  }

  /** Reloads the profiles after the editor has changed them. The default replaces one that is gone. */
  async reloadProfiles() {
    const list = await shell.profiles().catch(() => this.profiles);
    if (JSON.stringify(list) === JSON.stringify(this.profiles)) return;
    this.profiles = list;
    const names = list.profiles.map(({ name }) => name);
    for (const holder of [this, ...this.plan.rows])
      if (!names.includes(holder.profile)) holder.profile = names[0] ?? "";
    this.recheckNetwork();
  }

  /** Sets the profile of the command, or of every step. */
  async useProfile(profile: string) {
    await this.reloadProfiles();
    this.profile = profile;
    if (this.vetting) this.plan.rows.forEach((_, index) => this.plan.edit(index, { profile }));
  }

  allow(allowance: Allowance, on = true) {
    this.allowances = [...without(this.allowances, allowance), ...(on ? [allowance] : [])];
  }

  rescan() {
    this.cancelScans();
    this.preflight = this.#scan();
  }

  cancelScans() {
    this.preflight.cancel();
    this.#nextScan?.cancel();
    this.#nextScan = null;
  }

  /** Reloads the suggested commands of code that has changed, and begins to scan it. */
  async reread() {
    this.#nextScan?.cancel();
    // The copy of a fetched script does not know the line that it was pasted with, which may have had arguments.
    if (this.project.source?.command) this.plan.hold();
    const scan = (this.#nextScan = this.#scan());
    void until(() => !scan.pending || this.#nextScan !== scan).then(() => {
      if (this.#nextScan !== scan) return;
      this.preflight.cancel();
      [this.preflight, this.#nextScan] = [scan, null];
      if (scan.problem) this.plan.propose([]);
    });
    this.#setProject(await shell.inspect(this.subject));
  }

  /** Includes or excludes a script's folder, and reloads the suggested commands, which may differ. */
  async include(folder: boolean) {
    this.includeFolder = folder;
    this.rescan();
    try {
      const project = await shell.inspect(this.subject);
      if (this.includeFolder !== folder) return;
      this.#setProject(project);
      this.startError = null;
    } catch (problem) {
      this.includeFolder = false;
      this.rescan();
      this.startError = problem as Problem;
    }
  }

  /** Scans and plans again if the archive is no longer the one that was scanned, and says whether it did. */
  async reloadIfReplaced(): Promise<boolean> {
    const scanned = this.project.archive_sha256;
    // A file that can't be opened is refused, with its cause, when the run starts.
    const now = scanned === null ? null : await shell.inspect(this.subject).catch(() => null);
    if (!now || now.archive_sha256 === scanned) return false;
    this.#setProject({ ...now, notices: [REPLACED, ...now.notices] });
    this.rescan();
    this.recheckNetwork();
    return true;
  }

  /** Replaces the project and its suggested command. A command that the user wrote is left alone. */
  #setProject(project: Project) {
    const label = this.project.commands.find(({ line }) => line === this.line)?.label;
    this.line = project.commands.find((command) => command.label === label)?.line ?? this.line;
    this.project = project;
  }

  async #recall(): Promise<RunDraft> {
    const [{ default_profile }, past] = await Promise.all([settings.load(), shell.pastChoices(this.subject)]);
    const choice = startingChoice(this.project, this.profiles.profiles, default_profile, past);
    const problem = defaultProfileProblem(default_profile, this.profiles);
    if (problem) this.project = { ...this.project, notices: [...this.project.notices, problem] };
    if (!choice.isVetting) this.mode = "Run one command";
    this.profile = choice.profile;
    this.remembered = choice;
    return this;
  }

  #scan(): Preflight {
    return new Preflight(this.subject, (steps) => this.plan.propose(steps));
  }
}
