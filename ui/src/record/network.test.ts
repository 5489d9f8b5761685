import { describe, expect, test } from "vitest";
import type { AttemptResult, NetworkAttempt } from "../model";
import { asHex, asText, bytesOf, isText } from "./body";
import { subjectUnder, verb } from "./describe";
import type { EventOf } from "./events";
import { Exchanges } from "./exchanges";
import { Hosts, resultsOf } from "./hosts";
import { Network } from "./network";
import { outline, type Look } from "./outline";

let seq = 0;
const event = (more: Partial<NetworkAttempt>): EventOf<"network"> => ({
  ...{ seq: ++seq, time_ms: seq, pid: 2, kind: "network", operation: "connect", protocol: "tcp" },
  ...{ port: 443, result: "faked", ...more },
});
const exchange = (host: string, result: AttemptResult, last = result) => {
  const shared = { host, exchange: ++seq, protocol: "https" } as const;
  return [
    event({ ...shared, operation: "request", method: "GET", url: `https://${host}/a`, result }),
    event({ ...shared, operation: "end", sent_bytes: 3, received_bytes: 5, result: last }),
  ];
};

function networkOf(...events: EventOf<"network">[]) {
  const network = new Network();
  for (const one of events) network.add(one, "curl", null);
  return network;
}

function lines(network: Network, look: Partial<Look> = {}, ...unfolded: string[]) {
  const plain = { text: "", routine: false, notableOnly: false, only: null, selected: null };
  return outline(network, { ...plain, ...look }, new Set(unfolded)).map((line) =>
    "host" in line ? line.host.name : (line.under ? " " : "") + verb(line.attempt.event),
  );
}

describe("hosts", () => {
  test("an exchange counts once, with its final result", () => {
    const network = networkOf(...exchange("a.test", "allowed", "blocked"));
    expect(network.results).toMatchObject({ allowed: 0, blocked: 1 });
    expect([...network.hosts.held.values()].map(resultsOf)).toEqual([[["blocked", 1]]]);
    expect(network.hosts.held.get("a.test")).toMatchObject({ requests: 1, sent: 3, received: 5 });
  });

  test("one real request is not masked by faked ones", () => {
    const results = ["faked", "allowed", "faked"] as const;
    const { hosts } = networkOf(...results.flatMap((result) => exchange("a.test", result)));
    expect([...hosts.held.values()].flatMap(resultsOf)[0]).toEqual(["allowed", 1]);
  });

  test("look-ups and downloads are folded away, and what has no host is not", () => {
    const network = networkOf(
      event({ operation: "lookup", host: "a.test" }),
      event({ address: "127.0.0.1", result: "allowed" }),
      ...exchange("a.test", "allowed"),
      ...exchange("b.test", "faked"),
    );
    expect(lines(network)).toEqual(["a.test", "connect", "b.test", " GET"]);
    expect(lines(network, {}, "a.test").slice(0, 3)).toEqual(["a.test", " lookup", " GET"]);
    expect(lines(network, { only: "allowed" })).toEqual(["a.test", " GET"]);
  });

  test("a flood of names pushes no real host out", () => {
    const hosts = new Hosts(4);
    for (const one of exchange("real.test", "allowed")) hosts.add(one);
    for (let n = 0; n < 50; n++) hosts.add(event({ host: `${n}.test` }));
    expect([hosts.held.has("real.test"), hosts.held.size + hosts.forgotten]).toEqual([true, 51]);
    expect(hosts.held.size).toBeLessThanOrEqual(4);
  });

  test("a flood of downloads pushes no faked request out, whether by number or by weight", () => {
    for (const exchanges of [new Exchanges(4), new Exchanges(1000, 70)]) {
      const downloads = Array.from({ length: 50 }, () => exchange("a.test", "allowed"));
      for (const one of [exchange("b.test", "faked"), ...downloads].flat())
        exchanges.add(one.exchange ?? 0, one, "npm", null);
      expect([...exchanges.held.values()][0]?.event.host).toBe("b.test");
      expect(exchanges.held.size).toBeLessThanOrEqual(5);
    }
  });

  test("a URL that claims another host is shown whole", () => {
    const urls = ["https://a.test/x", "https://a.test:443/x", "https://a.test.b.test/x"];
    expect(urls.map((url) => subjectUnder(event({ url }), "a.test"))).toEqual(["/x", "/x", urls[2]]);
  });
});

describe("bodies", () => {
  test("a character split between chunks, or cut off at the end, is still text", () => {
    expect(asText(bytesOf([{ text: "caf" }, { base64: "ww==" }, { base64: "qQ==" }]))).toBe("café");
    expect(isText(bytesOf([{ text: "caf\r\n" }, { base64: "ww==" }]))).toBe(true);
  });

  test("control characters and bytes that are not UTF-8 make it binary", () => {
    expect([{ text: "a\0" }, { base64: "H4sI" }].map((chunk) => isText(bytesOf([chunk])))).toEqual([
      false,
      false,
    ]);
    expect(asHex(bytesOf([{ text: "ab\0" }]))).toMatch(/^0000 {2}6162 00 +ab\.$/);
  });
});
