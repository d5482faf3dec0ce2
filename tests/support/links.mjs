// The network between a node and Postgres or Redis: a TCP proxy on loopback that can be made to fail.

import { once } from "node:events";
import { connect, createServer } from "node:net";
import { defer } from "./scope.mjs";

/** Where the RESP value that starts at `at` ends, or undefined if it has not all arrived. */
function endOfValue(bytes, at) {
  const lineEnd = bytes.indexOf("\r\n", at);
  if (lineEnd < 0) return undefined;
  const [type, count] = [String.fromCharCode(bytes[at]), Number(bytes.toString("latin1", at + 1, lineEnd))];
  let end = lineEnd + 2;
  if ("$=!".includes(type) && count >= 0) end += count + 2;
  const children = "*>~".includes(type) ? count : type === "%" ? 2 * count : 0;
  for (let child = 0; child < children && end !== undefined; child++) end = endOfValue(bytes, end);
  return end <= bytes.length ? end : undefined;
}

class Link {
  /** How many pub/sub messages it has discarded. */
  dropped = 0;
  #sockets = new Set();
  #state = "whole";
  #held = [];
  #drops;

  constructor(target, isRedis) {
    this.server = createServer({ noDelay: true }, (near) => {
      if (this.#state === "reset") return near.resetAndDestroy();
      const far = connect({ port: target, host: "127.0.0.1", noDelay: true });
      this.#carry(near, far, ["silent"], (bytes) => bytes);
      this.#carry(far, near, ["silent", "deaf"], isRedis ? this.#messageFilter() : (bytes) => bytes);
    });
  }

  #carry(from, to, heldWhile, filter) {
    const pass = (action) => (heldWhile.includes(this.#state) ? this.#held.push(action) : action());
    this.#sockets.add(from);
    from.on("error", () => {});
    from.on("data", (bytes) => pass(() => to.write(filter(bytes))));
    from.on("close", () => {
      this.#sockets.delete(from);
      pass(() => to.end());
    });
  }

  #messageFilter() {
    let rest = Buffer.alloc(0);
    return (bytes) => {
      const kept = [];
      rest = Buffer.concat([rest, bytes]);
      for (let end; (end = endOfValue(rest, 0)); rest = rest.subarray(end)) {
        const channel = this.#drops && rest.toString("latin1", 0, 80).match(/^[*>]3\s+\$7\s+message\s+\$\d+\s+(\S+)/);
        if (channel && this.#drops(channel[1])) this.dropped++;
        else kept.push(rest.subarray(0, end));
      }
      return Buffer.concat(kept);
    };
  }

  /** Breaks every connection, and refuses new ones. */
  reset() {
    this.#state = "reset";
    this.#sockets.forEach((socket) => socket.destroy());
  }

  /** Carries nothing, and tells nobody. As with TCP, what was sent meanwhile arrives when the link heals. */
  silence() {
    this.#state = "silent";
  }

  /** As `silence`, but only towards the node. */
  deafen() {
    this.#state = "deaf";
  }

  /** Discards each pub/sub message on its way to the node for which `drops(channel)` is true. */
  drop(drops) {
    this.#drops = drops;
  }

  heal() {
    [this.#state, this.#drops] = ["whole", undefined];
    this.#held.splice(0).forEach((action) => action());
  }
}

/** A link to a Postgres or a Redis, with a `url` to use in place of the service's own. */
export async function linkTo(service) {
  const link = new Link(service.port, service.url.startsWith("redis"));
  await once(link.server.listen(0, "127.0.0.1"), "listening");
  defer(() => {
    link.server.close();
    link.reset();
  });
  link.url = service.url.replace(`:${service.port}`, `:${link.server.address().port}`);
  return link;
}
