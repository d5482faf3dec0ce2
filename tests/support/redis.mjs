// A real Redis that saves nothing, on a port of its own.

import { once } from "node:events";
import { connect } from "node:net";
import { freePort, launch } from "./processes.mjs";
import { defer, temporaryFolder } from "./scope.mjs";
import { until } from "./wait.mjs";

/** `settings` gets the port, and gives the options that say how to listen on it. */
export async function startRedis(settings = (port) => ({ port })) {
  const [cwd, port] = [temporaryFolder(), await freePort()];
  const options = Object.entries({ bind: "127.0.0.1", save: "", ...settings(port) });
  const args = options.flatMap(([name, value]) => [`--${name}`, String(value)]);

  const redis = {
    port,
    url: `redis://127.0.0.1:${port}`,
    async start() {
      const running = (redis.process = launch("redis-server", args, { cwd }));
      await until("Redis to start", () => /ready to accept/i.test(running.stdout), { state: () => running.stdout });
    },
    crash: () => redis.process.kill("SIGKILL"),
    /** Gives the start of the reply, as it came. */
    async command(line) {
      const socket = connect(port, "127.0.0.1");
      socket.write(`${line}\r\n`);
      const [reply] = await once(socket, "data");
      socket.destroy();
      return reply.toString().trim();
    },
  };
  defer(redis.crash, redis.crash);
  await redis.start();
  return redis;
}
