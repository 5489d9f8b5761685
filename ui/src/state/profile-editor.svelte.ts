import { SvelteMap, SvelteSet } from "svelte/reactivity";
import type { Problem, ProfileEdit, ProfileList, ProfileDocument } from "../model";
import * as shell from "../shell";

export const VIEWS = ["Form", "TOML"] as const;

/** How to return to where the user came from. `use` is set if that was a project, which can take the profile. */
export type ReturnPoint = {
  back: () => void;
  use?: { label: string; take: (name: string) => Promise<void> };
};

/** The profile editor's state. The Rust side holds the open profile, and gets the requests about it one at a time. */
class ProfileEditor {
  list = $state.raw<ProfileList | null>(null);
  doc = $state.raw<ProfileDocument | null>(null);
  view = $state<(typeof VIEWS)[number]>("Form");
  /** Counts the profiles that were opened, so that each gets fresh fields. */
  openings = $state(0);
  /** The text to show while a profile is loading. */
  waiting = $state<string | null>(null);
  error = $state.raw<Problem | null>(null);
  statusText = $state("");
  /** Why a field's value was rejected, by the field's name. */
  readonly fieldErrors = new SvelteMap<string, string>();
  /** Fields with something typed that has not been added yet. */
  readonly unaddedFields = new SvelteSet<string>();
  /** What was typed in each field. It is kept here so that it outlasts a visit to another page. */
  readonly typed = new SvelteMap<string, string>();
  /** The action that would discard the changes, while the user is asked to confirm it. */
  pendingDiscard = $state.raw<(() => void) | null>(null);
  returnPoint = $state.raw<ReturnPoint>({ back: () => {} });
  #queue: Promise<unknown> = Promise.resolve();

  get edited(): boolean {
    return (this.doc?.edited ?? false) || this.fieldErrors.size + this.unaddedFields.size > 0;
  }

  /** Opens a profile. With no name, it is the one that was open last. */
  open(name?: string) {
    if (!name && this.edited) return;
    const last = this.doc?.standing === "new" ? undefined : this.doc?.name;
    this.#begin("Reading the profile…", () => shell.openProfile(name ?? last ?? "inspect"));
  }

  propose(run: string) {
    this.#begin("Reading what the run did…", () => shell.proposeProfile(run));
  }

  /** Calls `go`, after the user has agreed to discard any unsaved changes. */
  leave = (go: () => void) => {
    void this.#queue.then(() => {
      if (!this.edited) return go();
      this.pendingDiscard = () => {
        this.clearFields();
        this.doc = null;
        go();
      };
    });
  };

  /** Forgets the fields' errors and unadded text, for when the form gives way to something else. */
  clearFields = () => {
    this.fieldErrors.clear();
    this.unaddedFields.clear();
    this.typed.clear();
  };

  pick = (name: string) => this.leave(() => this.#show(() => shell.openProfile(name)));
  import = () => this.leave(() => this.#show(shell.importProfile));
  duplicate = () => this.#show(shell.duplicateProfile);
  share = () => this.#do(async () => (this.doc = await shell.shareFile()));

  /** Reloads the profile from disk. */
  revert = () => {
    const { doc } = this;
    void this.#show(() => shell.openProfile(doc?.standing === "saved" ? doc.name : "inspect"));
  };

  /** Applies an edit, and says whether it was accepted. If not, the reason is shown under `field`. */
  async edit(edit: ProfileEdit, field?: string): Promise<boolean> {
    let accepted = false;
    await this.#do(async () => {
      try {
        this.doc = await shell.editProfile(edit);
        accepted = true;
        if (field) this.fieldErrors.delete(field);
      } catch (problem) {
        if (!field) throw problem;
        const { message, remedy } = problem as Problem;
        this.fieldErrors.set(field, `${message} ${remedy}`.trim());
      }
    });
    return accepted;
  }

  save = (overwrite = false) =>
    this.#do(async () => {
      this.#checkFields();
      this.doc = await shell.saveProfile(overwrite);
      await this.#changed("Saved.");
    });

  export = () =>
    this.#do(async () => {
      this.#checkFields();
      const file = await shell.exportProfile();
      if (file) this.statusText = `Exported to ${file}`;
    });

  remove = (name: string) =>
    this.#show(async () => {
      await shell.deleteProfile(name);
      await this.#changed(`Deleted ${name}.`);
      return shell.openProfile("inspect");
    });

  #begin(waiting: string, open: () => Promise<ProfileDocument>) {
    const go = async () => {
      Object.assign(this, { waiting, doc: null });
      await this.#show(async () => {
        this.list = await shell.profiles();
        return open();
      });
      this.waiting = null;
    };
    if (this.edited) this.leave(go);
    else void go();
  }

  #show(open: () => Promise<ProfileDocument | null>) {
    return this.#do(async () => {
      const doc = await open();
      if (!doc) return;
      this.clearFields();
      this.doc = doc;
      this.view = doc.form ? "Form" : "TOML";
      this.openings++;
    });
  }

  #checkFields() {
    const [wrong] = this.fieldErrors.keys();
    const [unadded] = this.unaddedFields;
    const refuse = (message: string, remedy: string) => ({ code: "bad_profile", message, remedy });
    if (wrong) throw refuse(`The value in “${wrong}” can't be used.`, "Correct it first.");
    if (unadded) throw refuse(`The text in “${unadded}” has not been added.`, "Press Add, or clear it.");
  }

  async #changed(statusText: string) {
    this.list = await shell.profiles();
    this.statusText = statusText;
  }

  #do(work: () => Promise<unknown>): Promise<unknown> {
    return (this.#queue = this.#queue
      .then(() => {
        this.error = this.pendingDiscard = null;
        this.statusText = "";
        return work();
      })
      .catch((problem: Problem) => (this.error = problem)));
  }
}

export const editor = new ProfileEditor();
