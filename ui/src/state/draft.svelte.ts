import type { Problem, ProfileList, Project } from "../model";
import * as shell from "../shell";
import { Foresight } from "./foresight.svelte";

/** An opened project, and the choices made for its next run. */
export class Draft {
  project: Project;
  line: string;
  profile: string;
  /** Always for the profile and the subject as they are now. */
  foresight: Foresight;
  includeFolder = $state(false);
  traceAll = $state(false);
  hasRun = $state(false);
  /** Why the last press of Run, or the last change, came to nothing. */
  refusal = $state.raw<Problem | null>(null);

  constructor(
    private id: number,
    project: Project,
    readonly profiles: ProfileList,
  ) {
    this.project = $state.raw(project);
    this.line = $state(project.commands[0]?.line ?? "");
    this.profile = $state(profiles.profiles[0]?.name ?? "");
    this.foresight = $state.raw(this.#look());
  }

  static async open(id: number): Promise<Draft> {
    const [project, profiles] = await Promise.all([
      shell.inspect({ id, include_folder: false }),
      shell.profiles(),
    ]);
    return new Draft(id, project, profiles);
  }

  get plan(): shell.Plan {
    return {
      subject: { id: this.id, include_folder: this.includeFolder },
      line: this.line,
      profile: this.profile,
      trace_all: this.traceAll,
    };
  }

  pick(profile: string) {
    this.profile = profile;
    this.foresee();
  }

  foresee() {
    this.foresight = this.#look();
  }

  #look(): Foresight {
    const foresight = new Foresight(this.plan.subject, this.profile);
    void foresight.load();
    return foresight;
  }

  /** The suggestions may differ with the folder. A command that the user wrote is left alone. */
  async include(folder: boolean) {
    this.includeFolder = folder;
    this.foresee();
    try {
      const project = await shell.inspect(this.plan.subject);
      if (this.includeFolder !== folder) return;
      const label = this.project.commands.find(({ line }) => line === this.line)?.label;
      this.line = project.commands.find((command) => command.label === label)?.line ?? this.line;
      this.project = project;
      this.refusal = null;
    } catch (problem) {
      this.includeFolder = false;
      this.foresee();
      this.refusal = problem as Problem;
    }
  }
}
