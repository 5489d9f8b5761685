import type { EventOf } from "./events";

/** Whether the event opened a port that Preview could forward. */
export const isServer = ({ operation, protocol, result, port }: EventOf<"network">) =>
  operation === "listen" && protocol === "tcp" && result === "allowed" && port !== 0;
