import type { AttemptResult } from "../model";
import type { AttemptEvent, EventOf } from "./events";

export type Results = Record<AttemptResult, number>;
export const noResults = (): Results => ({ allowed: 0, faked: 0, decoy: 0, blocked: 0, missing: 0 });

/** One name or address, summed over all its ports. */
export type Host = {
  name: string;
  /** Of its first event. */
  seq: number;
  /** Of its exchanges, and of the connections that failed before one could begin. */
  results: Results;
  /** How the latest connection went or, without one, the latest look-up. */
  approach: AttemptResult;
  connections: number;
  requests: number;
  sent: number;
  received: number;
  /** Whether a decoy's marker was in its name, or in anything sent to it. */
  marked: boolean;
};

/** The host that an event is listed under. Local sockets, UDP, IPv6 and listens have none. */
export function hostOf(event: AttemptEvent): string | undefined {
  if (event.kind !== "network" || event.routine !== undefined) return undefined;
  const { operation, protocol, host, address = "" } = event;
  if (event.exchange !== undefined || operation === "handshake") return host ?? address;
  if (operation === "lookup") return host;
  if (operation !== "connect" || protocol !== "tcp") return undefined;
  return host ?? (/^(?!127\.|0\.)[\d.]+$/.test(address) ? address : undefined);
}

/** Every result that a host had, with its count. Real traffic comes first, so that nothing can mask it. */
export const resultsOf = ({ results }: Host) =>
  (Object.entries(results) as [AttemptResult, number][]).filter(([, total]) => total > 0);

/** Totals by host. They outlast the rows that they were summed from. */
export class Hosts {
  forgotten = 0;
  readonly held = new Map<string, Host>();

  constructor(private cap = 20_000) {}

  /** `earlier` is the result that this event's exchange had until now, if it had begun. */
  add(event: EventOf<"network">, earlier?: AttemptResult) {
    const name = hostOf(event);
    if (name === undefined) return;
    const host = this.held.get(name) ?? this.#create(name, event);
    const { operation, result } = event;
    if (operation === "lookup") {
      if (host.connections === 0) host.approach = result;
    } else if (operation === "connect") {
      host.connections++;
      host.approach = result;
      if (result === "blocked" || result === "missing") host.results[result]++;
    } else if (!earlier || operation === "end") {
      if (earlier && host.results[earlier] > 0) host.results[earlier]--;
      host.results[result]++;
    }
    if (operation === "request") host.requests++;
    host.marked ||= !!event.markers?.length;
    host.sent += event.sent_bytes ?? 0;
    host.received += event.received_bytes ?? 0;
  }

  #create(name: string, { seq, result }: EventOf<"network">): Host {
    if (this.held.size >= this.cap) this.#forgetOldest();
    const totals = { connections: 0, requests: 0, sent: 0, received: 0 };
    const host = { name, seq, results: noResults(), approach: result, marked: false, ...totals };
    this.held.set(name, host);
    return host;
  }

  /** Those that were only looked up go first, and those really reached or sent a marker last. */
  #forgetOldest() {
    const worth = ({ results, connections, marked }: Host) =>
      results.allowed || marked ? 2 : Math.sign(connections);
    const hosts = [...this.held.values()].sort((a, b) => worth(a) - worth(b));
    for (const { name } of hosts.slice(0, Math.ceil(this.cap / 4))) {
      this.held.delete(name);
      this.forgotten++;
    }
  }
}
