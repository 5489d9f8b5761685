import { Attempts, citeAmong, passes, type Attempt, type Filter } from "./attempts";
import type { EventOf } from "./events";
import { Exchanges } from "./exchanges";
import { Hosts, noResults } from "./hosts";

/** All that a run did with sockets: single attempts, exchanges, and their totals by host. */
export class Network {
  readonly attempts = new Attempts();
  readonly exchanges = new Exchanges();
  readonly hosts = new Hosts();
  /** Exchanges seen, whether still held or not. */
  readonly results = noResults();
  /** The TCP ports that the program has listened on. */
  readonly ports = new Set<number>();

  /** Events seen, by rank. An exchange counts once. */
  get seen() {
    const { routine, plain, notable } = this.attempts.seen;
    const { allowed, faked, missing, blocked, decoy } = this.results;
    return { routine, plain: plain + allowed + faked + missing + decoy, notable: notable + blocked };
  }

  add(event: EventOf<"network">, who: string, process: number | null) {
    if (event.exchange === undefined) {
      if (isServer(event)) this.ports.add(event.port);
      this.hosts.add(event);
      return this.attempts.add(event, who, process);
    }
    const earlier = this.exchanges.held.get(event.exchange)?.event.result;
    if (!earlier || event.operation === "end") {
      if (earlier) this.results[earlier]--;
      this.results[event.result]++;
    }
    this.hosts.add(event, earlier);
    this.exchanges.add(event.exchange, event, who, process);
  }

  cite(seq: number): Attempt | undefined {
    return citeAmong([...this.exchanges.held.values()], seq) ?? this.attempts.cite(seq);
  }

  /** Attempts and exchanges, in order of first occurrence. */
  select(filter: Filter): Attempt[] {
    const exchanges = [...this.exchanges.held.values()].filter(passes(filter));
    return [...this.attempts.select(filter), ...exchanges].sort((a, b) => a.event.seq - b.event.seq);
  }
}

/** Whether the event opened a port that Preview could forward. */
export const isServer = ({ operation, protocol, result, port }: EventOf<"network">) =>
  operation === "listen" && protocol === "tcp" && result === "allowed" && port !== 0;
