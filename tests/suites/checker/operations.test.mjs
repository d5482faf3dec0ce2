// Document operations read the stored bytes with yrs, a second decoder. Whatever the checker lets
// in must be safe for that one too.

import * as Y from "yjs";
import { encode, openFrames, updateFrom } from "../../support/frames.mjs";
import { startPlenum } from "../../support/plenum.mjs";
import { Random, SEED } from "../../support/random.mjs";
import { assert, test } from "../../support/test.mjs";
import { range } from "../../support/wait.mjs";
import { DELIVERIES, Session } from "./sessions.mjs";

const plenum = await startPlenum();
const ada = await plenum.owner();

async function documentWith(updates) {
  const document = await ada.import("Before");
  const isAccepted = await (await openFrames(plenum, await ada.ticket(document))).send(...updates);
  return { document, isAccepted };
}

async function assertEditable(document) {
  await ada.call("doc.insert", { document, markdown: "After" });
  assert.match(await ada.export(document), /^Before\n[^]*After\n$/);
}

test("a document that also holds a random session can still be edited and exported", async () => {
  for (const [index, deliver] of Object.values(DELIVERIES).entries()) {
    const session = new Session(new Random(SEED * 1e6 + index));
    session.play(100);
    const { document, isAccepted } = await documentWith(deliver(session));
    assert.ok(isAccepted);
    await assertEditable(document);
  }
});

test("G9: whatever damaged update is accepted, the document can still be edited and exported", async () => {
  const random = new Random(SEED);
  let accepted = 0;
  for (const _ of range(25 * Number(process.env.ROUNDS ?? 4))) {
    const update = Y.mergeUpdates(new Session(random).play(12));
    update[random.below(update.length)] ^= 1 << random.below(8);
    const { document, isAccepted } = await documentWith([update]);
    accepted += isAccepted;
    await assertEditable(document).catch((error) => {
      assert.fail(`SEED=${SEED}, ${Buffer.from(update).toString("hex").slice(0, 400)}: ${error.message}`);
    });
  }
  assert.ok(accepted > 0);
});

test("legacy JSON content, which yrs misreads, does not stop operations", async () => {
  const [JSON_CONTENT, client] = [2, 1];
  const update = encode(1, 1, client, 0, JSON_CONTENT, 1, "array", 2, '{"a":1}', "undefined", 0);
  await assertEditable((await documentWith([update])).document);
});

test("G9: an XML hook's name is never read as content", async () => {
  // A decoder that does not skip the name finds in it a struct with a list nested 200,000 deep.
  const name = `\0\x01${"u\x01".repeat(200_000)}~`.padEnd(3200 * 128 + 8);
  const update = updateFrom(new Y.Doc(), (doc) => {
    doc.getMap("hooks").set("first", new Y.XmlHook(name));
    doc.getMap("hooks").set("second", 1);
  });
  await assertEditable((await documentWith([update])).document);
});
