import { SvelteMap, SvelteSet } from "svelte/reactivity";
import type { Problem, ProfileEdit, ProfileList, ProfileSheet } from "../model";
import * as shell from "../shell";

export const VIEWS = ["Form", "TOML"] as const;

/** Where the user came from. `use` is there if that was a project, which can take the profile. */
export type Origin = { back: () => void; use?: { label: string; take: (name: string) => Promise<void> } };

/** The profile editor. The shell holds the open profile, and gets the requests about it one at a time. */
class Workshop {
  list = $state.raw<ProfileList | null>(null);
  sheet = $state.raw<ProfileSheet | null>(null);
  view = $state<(typeof VIEWS)[number]>("Form");
  /** Counts the profiles that were opened, so that each gets fresh fields. */
  openings = $state(0);
  /** What is being waited for, in place of a sheet. */
  waiting = $state<string | null>(null);
  refusal = $state.raw<Problem | null>(null);
  done = $state("");
  /** Why what is in a field was not taken, by the field's name. */
  readonly faults = new SvelteMap<string, string>();
  /** Fields with something typed that has not been added yet. */
  readonly unadded = new SvelteSet<string>();
  /** What would discard the changes, and waits for the user's word. */
  leaving = $state.raw<(() => void) | null>(null);
  origin = $state.raw<Origin>({ back: () => {} });
  #queue: Promise<unknown> = Promise.resolve();

  get edited(): boolean {
    return (this.sheet?.edited ?? false) || this.faults.size + this.unadded.size > 0;
  }

  /** With no name, it goes on with the profile that was open last. */
  open(name?: string) {
    if (!name && this.edited) return;
    const last = this.sheet?.standing === "new" ? undefined : this.sheet?.name;
    this.#begin("Reading the profile…", () => shell.openProfile(name ?? last ?? "inspect"));
  }

  propose(run: string) {
    this.#begin("Going through what the run did…", () => shell.proposeProfile(run));
  }

  /** Does `go` once any changes have been given up. */
  leave = (go: () => void) => {
    void this.#queue.then(() => {
      if (!this.edited) return go();
      this.leaving = () => {
        this.clearFields();
        this.sheet = null;
        go();
      };
    });
  };

  /** For when the fields go off the screen. */
  clearFields = () => {
    this.faults.clear();
    this.unadded.clear();
  };

  pick = (name: string) => this.leave(() => this.#show(() => shell.openProfile(name)));
  import = () => this.leave(() => this.#show(shell.importProfile));
  duplicate = () => this.#show(shell.duplicateProfile);
  share = () => this.#do(async () => (this.sheet = await shell.shareFile()));

  /** Back to what is on disk. */
  revert = () => {
    const { sheet } = this;
    void this.#show(() => shell.openProfile(sheet?.standing === "saved" ? sheet.name : "inspect"));
  };

  /** Whether it was taken. If not, the reason goes under `field`. */
  async edit(edit: ProfileEdit, field?: string): Promise<boolean> {
    let taken = false;
    await this.#do(async () => {
      try {
        this.sheet = await shell.editProfile(edit);
        taken = true;
        if (field) this.faults.delete(field);
      } catch (problem) {
        if (!field) throw problem;
        const { message, remedy } = problem as Problem;
        this.faults.set(field, `${message} ${remedy}`.trim());
      }
    });
    return taken;
  }

  save = (overwrite = false) =>
    this.#do(async () => {
      this.#checkFields();
      this.sheet = await shell.saveProfile(overwrite);
      await this.#changed("Saved.");
    });

  export = () =>
    this.#do(async () => {
      this.#checkFields();
      const file = await shell.exportProfile();
      if (file) this.done = `Exported to ${file}`;
    });

  remove = (name: string) =>
    this.#show(async () => {
      await shell.deleteProfile(name);
      await this.#changed(`Deleted ${name}.`);
      return shell.openProfile("inspect");
    });

  #begin(waiting: string, open: () => Promise<ProfileSheet>) {
    const go = async () => {
      Object.assign(this, { waiting, sheet: null });
      await this.#show(async () => {
        this.list = await shell.profiles();
        return open();
      });
      this.waiting = null;
    };
    if (this.edited) this.leave(go);
    else void go();
  }

  #show(open: () => Promise<ProfileSheet | null>) {
    return this.#do(async () => {
      const sheet = await open();
      if (!sheet) return;
      this.clearFields();
      this.sheet = sheet;
      this.view = sheet.form ? "Form" : "TOML";
      this.openings++;
    });
  }

  #checkFields() {
    const [wrong] = this.faults.keys();
    const [unadded] = this.unadded;
    const refuse = (message: string, remedy: string) => ({ code: "bad_profile", message, remedy });
    if (wrong) throw refuse(`What is in “${wrong}” can't be used.`, "Correct it first.");
    if (unadded) throw refuse(`What is in “${unadded}” has not been added.`, "Press Add, or clear it.");
  }

  async #changed(done: string) {
    this.list = await shell.profiles();
    this.done = done;
  }

  #do(work: () => Promise<unknown>): Promise<unknown> {
    return (this.#queue = this.#queue
      .then(() => {
        this.refusal = this.leaving = null;
        this.done = "";
        return work();
      })
      .catch((problem: Problem) => (this.refusal = problem)));
  }
}

export const workshop = new Workshop();
