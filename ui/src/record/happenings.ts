/** The events that are no attempt, in plain words. Show what comes back through `inert`. */
import type { Chunk, RunEvent } from "../model";
import { asText, bytesOf } from "./body";
import { ending } from "./describe";
import { stepName } from "./steps";

/** Only colours and the erasing of a line's end are taken out. Any other control could hide text, so it stays. */
// eslint-disable-next-line no-control-regex
const DECORATION = /\x1b\[[\d;:]*[mK]|\r+(?=\n)/g;

export const printed = (chunk: Chunk) => asText(bytesOf([chunk])).replace(DECORATION, "");

/** A verb, and what follows it. */
export function happening(event: RunEvent): [string, string] {
  switch (event.kind) {
    case "output":
      return ["print", printed(event).trim().replace(/\n+/g, " ⏎ ")];
    case "fork":
      return ["fork", `a copy of process ${event.parent}`];
    case "exit":
      return ["end", ending(event)];
    case "dropped":
      return ["drop", event.path];
    case "step":
      return ["begin", stepName(event)];
    case "step_end":
      return ["finish", `${stepName(event)}. ${event.summary}`];
    case "finding":
      return ["finding", event.summary];
    case "question":
      return ["ask", event.text];
    case "answer":
      return ["answer", event.by_user ? event.choice : "none came, which means no"];
    case "preview":
      return ["forward", `port ${event.port}`];
    case "notice":
      return ["notice", event.message];
    default:
      return [event.kind, ""];
  }
}
