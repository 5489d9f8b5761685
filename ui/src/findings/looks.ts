/** Each verdict and severity has its own word and icon. None of them is a tick or a shield. */
import CircleQuestion from "@lucide/svelte/icons/circle-question-mark";
import Ear from "@lucide/svelte/icons/ear";
import Info from "@lucide/svelte/icons/info";
import OctagonAlert from "@lucide/svelte/icons/octagon-alert";
import TriangleAlert from "@lucide/svelte/icons/triangle-alert";
import type { Severity, Verdict } from "../model";
import type { Icon, Tone } from "../parts/marks";

export const LOOKS: Record<Verdict | Severity, { word: string; Icon: Icon; tone: Tone }> = {
  dangerous: { word: "Dangerous", Icon: OctagonAlert, tone: "alert" },
  suspicious: { word: "Suspicious", Icon: TriangleAlert, tone: "warn" },
  inconclusive: { word: "Inconclusive", Icon: CircleQuestion, tone: "odd" },
  quiet: { word: "Quiet", Icon: Ear, tone: "plain" },
  note: { word: "Note", Icon: Info, tone: "plain" },
};
