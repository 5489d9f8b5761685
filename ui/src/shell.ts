/** The page's only way out: the commands in src-tauri/src/commands/. Each rejects with a `Problem`. */
import { Channel, invoke } from "@tauri-apps/api/core";
import type {
  Allowance,
  AppEvent,
  Artifact,
  ArtifactList,
  ChangePage,
  Comparison,
  DesktopSettings,
  Diagnosis,
  Example,
  ExportFormat,
  FileDiff,
  FolderListing,
  TimelineFilter,
  Glossary,
  History,
  KeepPage,
  KeepSelection,
  ReachableHosts,
  PageRequest,
  PastChoice,
  LineEvents,
  LineLocation,
  PlanStep,
  Problem,
  ProfileEdit,
  ProfileList,
  ProfileDocument,
  Project,
  Report,
  Retention,
  RunChoice,
  RunCommand,
  RunEvent,
  RunMessage,
  RunSubject,
  Scan,
  TimelineSnapshot,
  SnippetLanguage,
  SourceDocument,
  SourceFile,
  SourceMatches,
  StartRequest,
  TableExcerpt,
  TerminalSize,
  WindowSetting,
  WindowSettings,
} from "./model";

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

export const attach = (listen: (event: AppEvent) => void) =>
  call<null>("attach", { events: new Channel(listen) });
export const pickPath = (folder: boolean) => call<null>("pick_path", { folder });
export const doctor = () => call<Diagnosis>("doctor");
export const profiles = () => call<ProfileList>("profiles");
export const glossary = () => call<Glossary>("glossary");
export const examples = () => call<Example[]>("examples");
export const chooseExample = (name: string) => call<null>("choose_example", { name });
export function preparePath(id: number, progress: (files: number) => void) {
  const files = new Channel(progress);
  return {
    result: call<null>("prepare_path", { id, files }),
    cancel: () => void call<null>("cancel_scan", { id: files.id }),
  };
}
/** A path that these three open comes to the page as a dropped path would. */
export const openSnippet = (text: string, language: SnippetLanguage) =>
  call<null>("open_snippet", { text, language });
export const openSource = (text: string) => call<null>("open_source", { text });
export const openAgain = (run: string) => call<null>("open_again", { run });
export const closePath = (id: number) => call<null>("close_path", { id });

/** The text, and whether it is a copy of what was opened. Null unless it is a snippet or such a copy. */
export const readSnippet = (id: number) => call<[string, boolean] | null>("read_snippet", { id });
/** Gives the text of a new copy, which stands in for the opened script until it is discarded. */
export const copyScript = (id: number) => call<string>("copy_script", { id });
export const saveScript = (id: number, text: string) => call<null>("save_script", { id, text });
export const discardCopy = (id: number) => call<null>("discard_copy", { id });
export const exportScript = (id: number, text: string) => call<string | null>("export_script", { id, text });
/** Replaces the path's earlier watch. `listen` gets the saved file's name, or null if Belljar itself wrote it. */
export const watchSaves = (id: number, includeFolder: boolean, listen: (name: string | null) => void) =>
  call<null>("watch_saves", { id, includeFolder, saves: new Channel(listen) });

export const settings = () => call<DesktopSettings>("settings");
export const setOpensScripts = (on: boolean) => call<null>("set_opens_scripts", { on });
/** These two also apply the theme and the text size. */
export const windowSettings = () => call<WindowSettings>("window_settings");
export const setWindowSetting = (setting: WindowSetting) =>
  call<WindowSettings>("set_window_setting", { setting });
export const pastChoices = (subject: RunSubject) => call<PastChoice[]>("past_choices", { subject });
export const rememberChoice = (subject: RunSubject, choice: RunChoice) =>
  call<null>("remember_choice", { subject, choice });
export const setUnsaved = (names: string[]) => call<null>("set_unsaved", { names });
export const quit = () => call<null>("quit");

export const inspect = (subject: RunSubject) => call<Project>("inspect", { subject });
export function preflight(subject: RunSubject, progress: (files: number) => void) {
  const files = new Channel(progress);
  return {
    result: call<[Scan, PlanStep[]]>("preflight", { subject, files }),
    cancel: () => void call<null>("cancel_scan", { id: files.id }),
  };
}
/** "" is the project's root. A run's files are as it started with them, together with those that it added. */
export const listFolder = (subject: RunSubject, folder: string, offset = 0) =>
  call<FolderListing>("list_folder", { subject, folder, offset });
export const readSource = (subject: RunSubject, file: SourceFile) =>
  call<SourceDocument>("read_source", { subject, file });
/** A newer search ends an older one, which then gives what it had found. */
export const searchSource = (subject: RunSubject, query: string) =>
  call<SourceMatches>("search_source", { subject, query });
export const checkCommand = (subject: RunSubject, line: string, profile: string, allowances: Allowance[]) =>
  call<Problem | null>("check_command", { subject, line, profile, allowances });
export const outlook = (subject: RunSubject, profile: string, allowances: Allowance[]) =>
  call<ReachableHosts>("outlook", { subject, profile, allowances });

export const start = (request: StartRequest, size: TerminalSize, listen: (message: RunMessage) => void) =>
  call<null>("start", { request, size, messages: new Channel(listen) });
/** Follows a run of another process from its start. No `started` comes. */
export const watchExternalRun = (run: string, listen: (message: RunMessage) => void) =>
  call<null>("watch_external_run", { run, messages: new Channel(listen) });
export const sendRunCommand = (run: string, command: RunCommand) =>
  call<null>("send_run_command", { run, command });
/** The address comes back as a `preview` event. */
export const preview = (run: string, port: number) => call<null>("preview", { run, port });
export const openPreview = (run: string, port: number) => call<null>("open_preview", { run, port });
export const writeInput = (run: string, bytes: number[]) => call<null>("write_input", { run, bytes });
/** Each `update` must be acknowledged, or the next ones are held back. */
export const acknowledge = (run: string) => call<null>("acknowledge", { run });

export const history = (search: string) => call<History>("history", { search });
export const pin = (run: string, pinned: boolean) => call<null>("pin", { run, pinned });
export const remove = (run: string) => call<null>("remove", { run });
export const setRetention = (retention: Retention) => call<Problem[]>("set_retention", { retention });
export const compare = (first: string, second: string) => call<Comparison>("compare", { first, second });
export const compareFile = (first: string, second: string, path: string) =>
  call<FileDiff>("compare_file", { first, second, path });
/** Both give the fingerprints of the findings that are marked as reviewed. */
export const reviewed = () => call<string[]>("reviewed");
export const setReviewed = (run: string, finding: number, on: boolean) =>
  call<string[]>("set_reviewed", { run, finding, on });
/** It has no `changes`, like the one that ends a live run: they can be many, so `queryTimeline` pages them. */
export const report = (run: string) => call<Report>("report", { run });
/** These hold a finished run open, which keeps others from deleting it, until `release`. */
export const events = (run: string, after: number) => call<RunEvent[]>("events", { run, after });
export const queryTimeline = (run: string, focus: TimelineFilter, requests: PageRequest[]) =>
  call<TimelineSnapshot>("query_timeline", { run, focus, requests });
export const lineEvents = (run: string, file: string) => call<LineEvents[]>("line_events", { run, file });
export const locateEvent = (run: string, seq: number) => call<LineLocation>("locate_event", { run, seq });
export const changes = (run: string, toggled: number[], from: number, rows: number) =>
  call<ChangePage>("changes", { run, toggled, from, rows });
export const countChanges = (run: string) => call<number>("count_changes", { run });
export const diff = (run: string, path: string) => call<FileDiff>("diff", { run, path });
export const diffSinceStart = (run: string, path: string) =>
  call<FileDiff>("diff_since_start", { run, path });
export const release = (run: string) => call<null>("release", { run });

/** These five hold the run open too. A path is one of its changes. */
export const listArtifacts = (run: string) => call<ArtifactList>("list_artifacts", { run });
export const findArtifact = (run: string, path: string) =>
  call<Artifact | null>("find_artifact", { run, path });
export const decodePicture = (run: string, path: string) =>
  call<ArrayBuffer>("decode_picture", { run, path });
export const readTable = (run: string, path: string) => call<TableExcerpt>("read_table", { run, path });
export const saveArtifact = (run: string, path: string, confirmed: boolean) =>
  call<string | null>("save_artifact", { run, path, confirmed });

export const chooseDestination = () => call<number | null>("choose_destination");
export const previewKeep = (run: string, selection: KeepSelection) =>
  call<KeepPage>("preview_keep", { run, selection });
export const pageKeepPreview = (run: string, from: number, exclusions: number) =>
  call<KeepPage>("page_keep_preview", { run, from, exclusions });
export const keep = (run: string, selection: KeepSelection) => call<KeepPage>("keep", { run, selection });
export const canUndo = (run: string) => call<boolean>("can_undo", { run });
export const undo = (run: string) => call<KeepPage>("undo", { run });
export const exportRun = (run: string, format: ExportFormat) =>
  call<string | null>("export", { run, format });

/** The Rust side holds one open profile, which these replace or act on. Null is a dialog that was cancelled. */
export const openProfile = (name: string) => call<ProfileDocument>("open_profile", { name });
export const proposeProfile = (run: string) => call<ProfileDocument>("propose_profile", { run });
export const importProfile = () => call<ProfileDocument | null>("import_profile");
export const duplicateProfile = () => call<ProfileDocument>("duplicate_profile");
export const editProfile = (edit: ProfileEdit) => call<ProfileDocument>("edit_profile", { edit });
export const shareFile = () => call<ProfileDocument>("share_file");
export const saveProfile = (overwrite: boolean) => call<ProfileDocument>("save_profile", { overwrite });
export const exportProfile = () => call<string | null>("export_profile");
export const deleteProfile = (name: string) => call<null>("delete_profile", { name });
