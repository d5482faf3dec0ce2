// Messages, over HTTP and server-sent events.

import { counted, sample, timed, times } from "../support/measure.mjs";
import { startPlenum } from "../support/plenum.mjs";
import { scoped } from "../support/scope.mjs";
import { gate, range } from "../support/wait.mjs";

async function postToStreams(ada, readers) {
  let waiting, delivered;
  const onEvent = (event) => event.type === "message" && --waiting === 0 && delivered.open();
  await sample(readers, () => ada.follow("general", { onEvent }));
  return times(100, () => {
    [waiting, delivered] = [readers, gate()];
    return Promise.all([ada.post("Hello"), delivered]);
  });
}

export default async function (report) {
  const ada = await (await startPlenum()).owner();
  const page = () => ada.call("message.list", { channel: "general" });
  report("post", "1 sender", await times(100, () => ada.post("Hello")));
  report("a page of history", counted(100, "messages"), await times(100, page));
  for (const readers of [1, 100]) {
    report("post to the last stream", counted(readers, "reading"), await scoped(() => postToStreams(ada, readers)));
  }
  const crowd = await Promise.all(range(20).map(() => times(500, () => ada.post("Hello"))));
  report("post", "20 senders", crowd.flat());
  report("a page of history", counted(10_000, "messages"), await times(100, page));
  const replay = () => scoped(() => timed(() => ada.follow("general", { after: 0 })));
  report("resume a stream from the start", counted(10_000, "messages"), await sample(3, replay));
}
