import type { AttemptResult, Chunk } from "../model";
import { attemptOf, fold, type Attempt } from "./attempts";
import type { EventOf } from "./events";

type NetworkEvent = EventOf<"network">;

/** A request with its answer, or a stream that is not HTTP. `event` is its first, with the latest result. */
export type Exchange = Attempt & {
  event: NetworkEvent;
  first: NetworkEvent;
  end: NetworkEvent | null;
  /** What was kept of what the program sent. */
  body: Chunk[];
  /** Roughly how much memory it holds. */
  weight: number;
};

export const isExchange = (attempt: Attempt): attempt is Exchange => "body" in attempt;

const weigh = ({ url = "", headers = [], body }: NetworkEvent) =>
  headers.reduce((sum, [name, value]) => sum + name.length + value.length, url.length) +
  (body ? ("text" in body ? body.text : body.base64).length : 0);

/**
 * The events of each exchange, joined.
 *
 * Each result has its own caps, so that no flood of downloads can push a faked or blocked request out. So
 * have those that carry a marker.
 */
export class Exchanges {
  forgotten = 0;
  readonly held = new Map<number, Exchange>();
  #ended = new Map<AttemptResult | "marked", { ids: number[]; weight: number }>();

  constructor(
    private cap = 20_000,
    private heaviest = 32 << 20,
  ) {}

  add(id: number, event: NetworkEvent, who: string, process: number | null) {
    const exchange = this.held.get(id) ?? {
      ...attemptOf(event, who, process, null),
      ...{ event, first: event, end: null, body: [] as Chunk[], weight: 0 },
    };
    this.held.set(id, exchange);
    fold(exchange, event);
    exchange.weight += weigh(event);
    if (event.body) exchange.body = [...exchange.body, event.body];
    if (event.operation !== "end") return;
    exchange.end = event;
    exchange.event = { ...exchange.first, result: event.result, reason: event.reason };
    this.#retire(id, exchange);
  }

  #retire(id: number, { event, weight, markers }: Exchange) {
    const sort = markers.length > 0 ? "marked" : event.result;
    const ended = this.#ended.get(sort) ?? { ids: [], weight: 0 };
    this.#ended.set(sort, ended);
    ended.ids.push(id);
    ended.weight += weight;
    if (ended.ids.length <= this.cap && ended.weight <= this.heaviest) return;
    for (const old of ended.ids.splice(0, Math.ceil(ended.ids.length / 4))) {
      ended.weight -= this.held.get(old)?.weight ?? 0;
      if (this.held.get(old)?.cited) continue;
      this.held.delete(old);
      this.forgotten++;
    }
  }
}
