/** The page's only way out: the commands in src-tauri/src/commands.rs. Each rejects with a `Problem`. */
import { Channel, invoke } from "@tauri-apps/api/core";
import type { Choice, Diagnosis, Outlook, Problem, ProfileList, Project, RunInfo, Update } from "./model";

/** An opened path, which the page knows by number only. */
export type Subject = { id: number; include_folder: boolean };
export type Plan = { subject: Subject; line: string; profile: string; trace_all: boolean };
export type Size = { columns: number; rows: number };
export type Signal = { kind: "drag"; over: boolean } | { kind: "opened"; id: number; ignored: number };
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
      remedy: "Close Belljar, which ends every run, and start it again.",
    } satisfies Problem;
  }
}

export const attach = (listen: (signal: Signal) => void) =>
  call<null>("attach", { signals: new Channel(listen) });
export const choose = (folder: boolean) => call<null>("choose", { folder });
export const doctor = () => call<Diagnosis>("doctor");
export const profiles = () => call<ProfileList>("profiles");
export const inspect = (subject: Subject) => call<Project>("inspect", { subject });
export const checkCommand = (plan: Plan) => call<Problem | null>("check_command", { plan });
export const outlook = (subject: Subject, profile: string) => call<Outlook>("outlook", { subject, profile });
export const start = (plan: Plan, size: Size, listen: (message: Message) => void) =>
  call<null>("start", { plan, size, messages: new Channel(listen) });
export const steer = (run: string, action: Action) => call<null>("steer", { run, action });
/** The address comes back as a `preview` event. */
export const preview = (run: string, port: number) => call<null>("preview", { run, port });
export const openPreview = (run: string, port: number) => call<null>("open_preview", { run, port });
export const write = (run: string, bytes: number[]) => call<null>("write", { run, bytes });
/** Each `update` must be acknowledged, or the next ones are held back. */
export const acknowledge = (run: string) => call<null>("acknowledge", { run });
