// Live editing, over the Hocuspocus protocol.

import * as Y from "yjs";
import { frameSocket, openFrames, typed, updateFrom } from "../support/frames.mjs";
import { canMeasureCpu, counted, cpuUsed, sample, timed, times } from "../support/measure.mjs";
import { startPlenum } from "../support/plenum.mjs";
import { edit, ticket } from "../support/providers.mjs";
import { Random } from "../support/random.mjs";
import { scoped } from "../support/scope.mjs";
import { range, sleep } from "../support/wait.mjs";

/** Keystrokes in short runs at scattered places, as a person revises. */
function keystrokes(count) {
  const [doc, random] = [new Y.Doc(), new Random(1)];
  const text = doc.getText("text");
  let at = 0;
  return range(count).map(() => {
    if (random.oneIn(30)) at = random.below(text.length);
    return updateFrom(doc, () => (at > 0 && random.oneIn(8) ? text.delete(--at, 1) : text.insert(at++, "e")));
  });
}

const nextUpdate = (editor) => new Promise((resolve) => editor.doc.once("update", resolve));

async function oneKey(plenum, report) {
  const document = ticket(plenum);
  const [ada, ben] = [await edit(plenum, document), await edit(plenum, document)];
  const seen = await sample(200, async () => {
    await sleep(30);
    return timed(() => Promise.all([nextUpdate(ben), ada.type("k")]));
  });
  report("key to another's screen", "2 people", seen);

  const [writer, doc] = [await openFrames(plenum, document), new Y.Doc()];
  const acknowledged = await sample(200, async () => {
    await sleep(30);
    return timed(() => writer.commit(typed(doc, "k")));
  });
  report("key to acknowledgement", "2 people", acknowledged);
}

async function manyDocuments(plenum, report, count) {
  const keys = keystrokes(50);
  const teams = await sample(count, () => {
    const document = ticket(plenum);
    return Promise.all(range(3).map(() => openFrames(plenum, document)));
  });
  const before = canMeasureCpu && cpuUsed(plenum);
  const waits = await Promise.all(
    teams.map(async ([writer], index) => {
      await sleep((200 * index) / count);
      return sample(
        keys.length,
        async (key) => (await Promise.all([timed(() => writer.commit(keys[key])), sleep(200)]))[0],
      );
    }),
  );
  const input = `${counted(count, "documents")} of 3`;
  if (canMeasureCpu)
    report("CPU per key, with Postgres", input, [(1000 * (cpuUsed(plenum) - before)) / count / keys.length], "µs");
  report("key to acknowledgement, 5 keys/s in each", input, waits.flat());
}

async function burstThenColdOpen(plenum, report, count) {
  const keys = keystrokes(count);
  const documents = range(3).map(() => ticket(plenum));
  const bursts = await sample(3, async (run) => {
    const writer = await openFrames(plenum, documents[run]);
    return timed(() => writer.commit(...keys));
  });
  report("a burst, all acknowledged", counted(count, "keys"), bursts);

  // Long enough for any snapshot that the server would take after a pause.
  await sleep(5000);
  await plenum.crash();
  const socket = await frameSocket(plenum);
  report("cold open, to the first reply", counted(count, "keys"), await times(3, (run) => socket.open(documents[run])));
}

async function paste(plenum, report) {
  const text = "Five megabytes, 字. ".repeat(250_000);
  const seen = await sample(5, async () => {
    const document = ticket(plenum);
    const [ada, ben] = [await edit(plenum, document), await edit(plenum, document)];
    return timed(() => Promise.all([nextUpdate(ben), ada.type(text), ada.saved()]));
  });
  report("paste, seen and acknowledged", "5 MB", seen);
}

export default async function (report) {
  const plenum = await startPlenum();
  await scoped(() => oneKey(plenum, report));
  for (const count of [20, 200]) await scoped(() => manyDocuments(plenum, report, count));
  for (const count of [1000, 50_000]) await scoped(() => burstThenColdOpen(plenum, report, count));
  await scoped(() => paste(plenum, report));
}
