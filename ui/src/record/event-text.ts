/** Describes events other than attempts in plain words. Show the results through `inert`. */
import type { RunEvent } from "../model";
import { describeExit } from "./attempt-text";
import { stepName } from "./steps";

/** Describes an event as a verb and its object. `printed` is the text of output, from its line. */
export function describeEvent(event: RunEvent, printed: string | null = null): [string, string] {
  switch (event.kind) {
    case "output":
      return ["print", printed?.trim().replace(/\n+/g, " ⏎ ") || `(${event.routine ?? "Nothing"})`];
    case "fork":
      return ["fork", `a copy of process ${event.parent}`];
    case "exit":
      return ["end", describeExit(event)];
    case "dropped":
      return event.evaluated_by ? ["keep", `A copy of the ${event.path}`] : ["drop", event.path];
    case "environment":
      return ["env", `The ${event.name ? `variable ${event.name}` : "whole environment"} was read`];
    case "step":
      return ["begin", stepName(event)];
    case "step_end":
      return ["finish", `${stepName(event)}. ${event.summary}`];
    case "stimulus":
      return ["watch", `What happens ${event.text}`];
    case "finding":
      return ["finding", event.summary];
    case "question":
      return ["ask", event.text];
    case "answer":
      return ["answer", event.by_user ? event.choice : "no answer, so it was denied"];
    case "preview":
      return ["forward", `port ${event.port}`];
    case "notice":
      return ["notice", event.message];
    default:
      return [event.kind, ""];
  }
}
