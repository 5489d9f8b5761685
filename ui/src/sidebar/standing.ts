/** How an open job is doing, in a word and an icon. */
import CircleAlert from "@lucide/svelte/icons/circle-alert";
import CircleDot from "@lucide/svelte/icons/circle-dot";
import FolderOpen from "@lucide/svelte/icons/folder-open";
import MessageCircleQuestion from "@lucide/svelte/icons/message-circle-question-mark";
import Pause from "@lucide/svelte/icons/pause";
import { LOOKS } from "../findings/looks";
import type { Icon, Tone } from "../parts/marks";
import type { Job } from "../state/job.svelte";
import type { Run } from "../state/run.svelte";
import { count } from "../text";

/** `calls` is for what the user has to answer, or has not seen yet. */
export type Standing = { word: string; Icon: Icon; tone: Tone; calls?: boolean };

export const alarms = (run: Run) => run.record.findings.list.filter(({ severity }) => severity !== "note");

export function standing({ run, draft, seen }: Job): Standing {
  if (!run) {
    if (draft?.refusal) return { word: "Did not start", Icon: CircleAlert, tone: "alert" };
    return { word: draft?.hasRun ? "Ready" : "Not run yet", Icon: FolderOpen, tone: "plain" };
  }
  if (run.report) return { ...LOOKS[run.report.verdict], calls: !seen.end };
  if (run.phase === "done") return { word: "Cut off", Icon: CircleAlert, tone: "alert", calls: !seen.end };
  if (run.record.questions.open.length > 0)
    return { word: "Waits for your answer", Icon: MessageCircleQuestion, tone: "warn", calls: true };
  const state = { paused: "Paused", stopping: "Stopping" }[run.phase as string] ?? "Running";
  const found = alarms(run);
  if (found[0]) {
    const word = `${state}, ${count(found.length, "finding")}`;
    return { ...LOOKS[found[0].severity], word, calls: found.length > seen.alarms };
  }
  return { word: state, Icon: run.phase === "paused" ? Pause : CircleDot, tone: "accent" };
}
