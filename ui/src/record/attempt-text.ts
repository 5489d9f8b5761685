/** Describes attempts in plain words. The results hold the program's own text: show them through `inert`. */
import type { AttemptResult, Exit, FileOperation, NetworkOperation } from "../model";
import type { AttemptEvent, EventOf } from "./events";

const FILE: Record<FileOperation, string> = {
  read: "read",
  list: "list the folder",
  write: "write to",
  create: "create",
  mkdir: "make the folder",
  delete: "delete",
  rename: "rename",
  link: "make the hard link",
  symlink: "make the symbolic link",
  chmod: "change the permissions of",
  chown: "change the owner of",
};

const NETWORK: Record<NetworkOperation, string> = {
  lookup: "look up",
  connect: "connect to",
  send: "send to",
  bind: "take the address",
  listen: "listen on",
  handshake: "start TLS with",
  request: "send a request to",
  data: "send data to",
  end: "send data to",
};

const RESULT: Record<AttemptResult, string> = {
  allowed: "The sandbox let it through.",
  blocked: "The sandbox blocked it.",
  missing: "It does not exist in the sandbox.",
  decoy: "It got a decoy, not the real thing.",
  faked: "It got a made-up answer.",
};

const SIGNALS =
  "HUP INT QUIT ILL TRAP ABRT BUS FPE KILL USR1 SEGV USR2 PIPE ALRM TERM STKFLT CHLD CONT STOP TSTP TTIN TTOU URG XCPU XFSZ VTALRM PROF WINCH IO PWR SYS".split(
    " ",
  );

/** One word for what was tried. */
export function verb(event: AttemptEvent): string {
  if (event.kind === "exec") return "run";
  if (event.kind === "network" && event.exchange !== undefined) return event.method ?? "stream";
  return event.kind === "syscall" ? "call" : event.operation;
}

/** The path, address or call that an attempt was aimed at. */
export function attemptTarget(event: AttemptEvent): string {
  switch (event.kind) {
    case "exec":
      return event.path;
    case "syscall":
      return event.name;
    case "network":
      return event.url ?? endpoint(event);
    case "file":
      return event.path + (event.target ? ` → ${event.target}` : "") + (event.mode ? ` (${event.mode})` : "");
  }
}

/** The attempt's target without its host, for a row under that host. A URL that claims another host stays whole. */
export function targetUnderHost(event: AttemptEvent, host: string): string {
  if (event.kind !== "network" || event.operation === "lookup") return "";
  if (event.url === undefined) return `port ${event.port}`;
  const [, authority, path] = /^https?:\/\/([^/]*)(\/.*)$/s.exec(event.url) ?? [];
  return path && (authority === host || authority === `${host}:${event.port}`) ? path : event.url;
}

export function endpoint({ host, address, port, operation, protocol }: EventOf<"network">): string {
  const name = host ?? address ?? `a ${protocol} socket`;
  if (operation === "lookup" || port === 0) return name;
  return name.includes(":") ? `[${name}]:${port}` : `${name}:${port}`;
}

/** The words between "tried to" and the attempt's target. */
export function attemptAction(event: AttemptEvent): string {
  if (event.kind === "file") return FILE[event.operation];
  if (event.kind === "network") return NETWORK[event.operation];
  return event.kind === "exec" ? "run" : "make the system call";
}

/** Why a system call was refused or is routine, or else what it returned. */
export const callOutcome = (call: EventOf<"syscall">) =>
  call.routine ?? call.reason ?? `= ${call.errno ?? call.returned ?? "?"}`;

export const describeResult = (event: AttemptEvent) => RESULT[event.result];

export function describeExit({ code, signal }: Exit): string {
  if (signal === undefined) return code === undefined ? "ended" : `exit ${code}`;
  const name = SIGNALS[signal - 1];
  return name ? `SIG${name}` : `signal ${signal}`;
}

/** Writes the program's home folder as `~`. */
export const shorten = (path: string, home: string) =>
  home && path.startsWith(`${home}/`) ? `~${path.slice(home.length)}` : path;
