/** The page's only way out: the commands in src-tauri/src/commands/. Each rejects with a `Problem`. */
import { Channel, invoke } from "@tauri-apps/api/core";
import type {
  Allowance,
  ChangeDetail,
  Choice,
  Comparison,
  Diagnosis,
  Example,
  Excerpt,
  ExportFormat,
  FileDiff,
  Focus,
  Glossary,
  History,
  Keeping,
  Outlook,
  PageRequest,
  Place,
  PlanStep,
  Problem,
  ProfileEdit,
  ProfileList,
  ProfileSheet,
  Project,
  Report,
  Retention,
  RunEvent,
  RunInfo,
  Scan,
  Sight,
  SourceLine,
  Update,
} from "./model";

/** An opened path, which the page knows by number only, or the files that a stored run left. */
export type Subject = { id: number; include_folder: boolean } | { run: string };
/** `destination` is a folder that the user picked, by its number. Null for the original. */
export type Wish = {
  named: string[];
  ticked: string[];
  destination: number | null;
  confirmed: boolean;
  partial: boolean;
};
export type Work =
  { kind: "command"; line: string; profile: string } | { kind: "vetting"; steps: PlanStep[] };
export type Order = { subject: Subject; work: Work; allowances: Allowance[]; trace_all: boolean };
/** `handed_over` is for a path from another program. `again` is the stored run whose choices it starts with. */
export type Opening = { id: number; name: string; handed_over: boolean; again: string | null };
export type Settings = { opens_scripts: boolean; installed: boolean; has_tray: boolean; version: string };
export type Size = { columns: number; rows: number };
export type Signal =
  | { kind: "drag"; over: boolean }
  | { kind: "opened"; openings: Opening[]; refusal: Problem | null }
  | { kind: "show"; run: string }
  | { kind: "guest"; info: RunInfo; starter: Starter };
export type Starter = "command_line" | "agent";
export type Message = { started: RunInfo } | { update: Update } | { lost: Problem };
export type Action =
  | { kind: "stop" | "pause" | "resume" }
  | { kind: "extend"; ms: number }
  | { kind: "answer"; question: number; choice: Choice }
  | ({ kind: "resize" } & Size);

async function call<T>(command: string, args: Record<string, unknown> = {}): Promise<T> {
  try {
    return await invoke<T>(command, args);
  } catch (error) {
    if (typeof error === "object" && error !== null && "remedy" in error) throw error;
    throw {
      code: "sandbox",
      message: `The window could not reach the engine: ${String(error)}.`,
      remedy: "Quit Belljar, which ends every run, and start it again.",
    } satisfies Problem;
  }
}

export const attach = (listen: (signal: Signal) => void) =>
  call<null>("attach", { signals: new Channel(listen) });
export const choose = (folder: boolean) => call<null>("choose", { folder });
export const doctor = () => call<Diagnosis>("doctor");
export const profiles = () => call<ProfileList>("profiles");
export const glossary = () => call<Glossary>("glossary");
export const examples = () => call<Example[]>("examples");
export const chooseExample = (name: string) => call<null>("choose_example", { name });
export function open(id: number, progress: (files: number) => void) {
  const files = new Channel(progress);
  return {
    result: call<null>("open", { id, files }),
    cancel: () => void call<null>("cancel_preflight", { id: files.id }),
  };
}
/** What these two open comes to the page as a dropped path would. */
export const openSnippet = (text: string, language: string) => call<null>("open_snippet", { text, language });
export const openAgain = (run: string) => call<null>("open_again", { run });
export const forget = (id: number) => call<null>("forget", { id });

export const settings = () => call<Settings>("settings");
export const setOpensScripts = (on: boolean) => call<null>("set_opens_scripts", { on });
export const quit = () => call<null>("quit");

export const inspect = (subject: Subject) => call<Project>("inspect", { subject });
export function preflight(subject: Subject, progress: (files: number) => void) {
  const files = new Channel(progress);
  return {
    result: call<[Scan, PlanStep[]]>("preflight", { subject, files }),
    cancel: () => void call<null>("cancel_preflight", { id: files.id }),
  };
}
export const excerpt = (subject: Subject, { file, line }: SourceLine) =>
  call<Excerpt>("excerpt", { subject, file, line });
export const checkCommand = (subject: Subject, line: string, profile: string, allowances: Allowance[]) =>
  call<Problem | null>("check_command", { subject, line, profile, allowances });
export const outlook = (subject: Subject, profile: string, allowances: Allowance[]) =>
  call<Outlook>("outlook", { subject, profile, allowances });

export const start = (order: Order, size: Size, listen: (message: Message) => void) =>
  call<null>("start", { order, size, messages: new Channel(listen) });
/** Follows a run of another process from its start. No `started` comes. */
export const watchGuest = (run: string, listen: (message: Message) => void) =>
  call<null>("watch_guest", { run, messages: new Channel(listen) });
export const steer = (run: string, action: Action) => call<null>("steer", { run, action });
/** The address comes back as a `preview` event. */
export const preview = (run: string, port: number) => call<null>("preview", { run, port });
export const openPreview = (run: string, port: number) => call<null>("open_preview", { run, port });
export const write = (run: string, bytes: number[]) => call<null>("write", { run, bytes });
/** Each `update` must be acknowledged, or the next ones are held back. */
export const acknowledge = (run: string) => call<null>("acknowledge", { run });

export const history = (search: string) => call<History>("history", { search });
export const pin = (run: string, pinned: boolean) => call<null>("pin", { run, pinned });
export const remove = (run: string) => call<null>("remove", { run });
export const setRetention = (retention: Retention) => call<Problem[]>("set_retention", { retention });
export const compare = (first: string, second: string) => call<Comparison>("compare", { first, second });
/** A `brief` one has no `changes`, like the one that ends a live run: they can be many, so `look` pages them. */
export const report = (run: string, brief = false) => call<Report>("report", { run, brief });
/** These six hold a finished run open, which keeps others from deleting it, until `release`. */
export const events = (run: string, after: number) => call<RunEvent[]>("events", { run, after });
export const look = (run: string, focus: Focus, requests: PageRequest[]) =>
  call<Sight>("look", { run, focus, requests });
export const place = (run: string, seq: number) => call<Place>("place", { run, seq });
export const changes = (run: string) => call<ChangeDetail[]>("changes", { run });
export const countChanges = (run: string) => call<number>("count_changes", { run });
export const diff = (run: string, path: string) => call<FileDiff>("diff", { run, path });
export const release = (run: string) => call<null>("release", { run });

export const chooseDestination = () => call<number | null>("choose_destination");
export const previewKeep = (run: string, wish: Wish) => call<Keeping>("preview_keep", { run, wish });
export const keep = (run: string, wish: Wish) => call<Keeping>("keep", { run, wish });
export const canUndo = (run: string) => call<boolean>("can_undo", { run });
export const undo = (run: string) => call<Keeping>("undo", { run });
export const exportRun = (run: string, format: ExportFormat) =>
  call<string | null>("export", { run, format });

/** The shell holds one open profile, which these replace or act on. Null is a dialog that was cancelled. */
export const openProfile = (name: string) => call<ProfileSheet>("open_profile", { name });
export const proposeProfile = (run: string) => call<ProfileSheet>("propose_profile", { run });
export const importProfile = () => call<ProfileSheet | null>("import_profile");
export const duplicateProfile = () => call<ProfileSheet>("duplicate_profile");
export const editProfile = (edit: ProfileEdit) => call<ProfileSheet>("edit_profile", { edit });
export const shareFile = () => call<ProfileSheet>("share_file");
export const saveProfile = (overwrite: boolean) => call<ProfileSheet>("save_profile", { overwrite });
export const exportProfile = () => call<string | null>("export_profile");
export const deleteProfile = (name: string) => call<null>("delete_profile", { name });
