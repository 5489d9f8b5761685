/** What is copied of a list's line. The results hold the program's own text: `copyText` makes them inert. */
import type { HostLine, TimelineLine } from "../model";
import { commandLine, count, size, timestamp } from "../text";
import { attemptTarget, callOutcome, describeExit, endpoint, verb } from "./attempt-text";
import { attemptOf, isExchange, type AttemptLine } from "./attempts";
import { describeEvent } from "./event-text";

/** A tab would make a shell complete a word, and a spreadsheet start a cell with the program's text. */
export const joinFields = (...fields: (string | false | null | undefined)[]) =>
  fields.filter(Boolean).join("  ");

const trafficWord = (result: string) => (result === "allowed" ? "real" : result);

function attemptText(attempt: AttemptLine): string {
  const { event, who } = attempt;
  return joinFields(
    timestamp(event.time_ms),
    who,
    isExchange(attempt) ? trafficWord(event.result) : event.result,
    verb(event),
    event.kind === "exec" ? commandLine([event.path, ...event.argv.slice(1)]) : attemptTarget(event),
    event.kind === "syscall" && callOutcome(event),
    isExchange(attempt) && attempt.end?.status?.toString(),
    attempt.marked && "marker",
    attempt.count > 1 && `×${attempt.count}`,
  );
}

const hostText = ({ name, results, approach, requests, sent, received, marked }: HostLine) =>
  joinFields(
    results.map(([result]) => trafficWord(result)).join(", ") || approach,
    name,
    marked && "marker",
    count(requests, "request"),
    `${size(sent)} sent`,
    `${size(received)} received`,
  );

/** The whole row on one line. It starts with Belljar's own word or number, so it can't be a command or a formula. */
export function lineText(line: TimelineLine): string {
  const attempt = attemptOf(line);
  if (attempt) return attemptText(attempt);
  switch (line.line) {
    case "event":
      return joinFields(timestamp(line.event.time_ms), line.who, ...describeEvent(line.event, line.printed));
    case "host":
      return hostText(line);
    case "change":
      return joinFields(line.change, line.from && `${line.from} →`, line.path);
    case "call":
      return joinFields(line.name, count(line.calls, "call"), line.refused > 0 && `${line.refused} blocked`);
    case "process": {
      const exec = line.execs.at(-1);
      const command =
        exec?.kind === "exec" ? commandLine([line.name, ...exec.argv.slice(1)]) : `${line.name} (fork)`;
      return joinFields(timestamp(line.start_ms), command, line.end ? describeExit(line.end[1]) : "running");
    }
  }
}

/** The values in a line that are worth copying alone, by name. */
export function lineValues(line: TimelineLine): Record<string, string | false | null | undefined> {
  if (line.line === "host") return { host: line.name };
  if (line.line === "change") return { path: line.path };
  if (line.line === "call") return { name: line.name };
  const event = line.line === "process" ? line.execs.at(-1) : line.event;
  switch (event?.kind) {
    case "exec":
      return { command: commandLine(event.argv), path: event.path };
    case "file":
      return { path: event.path, "other path": event.target };
    case "network":
      return { URL: event.url, host: event.host, address: !event.host && event.address && endpoint(event) };
    case "syscall":
      return { name: event.name };
    case "dropped":
      return { path: event.path, "SHA-256": event.sha256 };
    case "step":
      return { command: commandLine(event.command) };
    default:
      return {};
  }
}
