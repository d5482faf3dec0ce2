import { openFrames } from "../../support/frames.mjs";
import { startPlenum } from "../../support/plenum.mjs";
import { CLIENTS, edit, ticket } from "../../support/providers.mjs";
import { assert, test } from "../../support/test.mjs";
import { becomes, until } from "../../support/wait.mjs";

const plenum = await startPlenum();
const namesSeenBy = (editor) => editor.others().map((user) => user.name);

for (const client of CLIENTS) {
  test(`${client}: a late joiner sees who is there, and sees them leave`, async () => {
    const document = ticket(plenum);
    const ada = await edit(plenum, document, { client });
    ada.awareness.setLocalStateField("user", { name: "Ada" });
    ada.type("x");
    const ben = await edit(plenum, ticket(plenum, { doc: document.name, sub: "ben" }), { client });
    await becomes(() => namesSeenBy(ben), ["Ada"]);
    const cleo = await edit(plenum, ticket(plenum, { doc: document.name, sub: "cleo" }), { client });
    await becomes(() => namesSeenBy(cleo), ["Ada"]);
    ada.close();
    await becomes(() => [...namesSeenBy(ben), ...namesSeenBy(cleo)], []);
  });
}

test("a caret vanishes when its connection drops without a goodbye", async () => {
  const document = ticket(plenum);
  const [ada, ben] = [await openFrames(plenum, document), await edit(plenum, document)];
  ada.announce(7, 1, { user: { name: "Ada" } });
  await becomes(() => namesSeenBy(ben), ["Ada"]);
  ada.socket.raw.terminate();
  await becomes(() => namesSeenBy(ben), []);
});

test("G5: the name and id on a caret come from the token, and the rest from the client", async () => {
  const document = ticket(plenum, { sub: "mallory", name: "Mallory" });
  const mallory = await edit(plenum, document);
  const ben = await edit(plenum, ticket(plenum, { doc: document.name, sub: "ben" }));
  mallory.awareness.setLocalStateField("user", { name: "Ada", id: "ada", color: "#ff0000" });
  const { name, id, color } = await until("the caret", () => ben.others().find((user) => user.color));
  assert.deepEqual({ name, id, color }, { name: "Mallory", id: "mallory", color: "#ff0000" });
});

test("G5: Plenum's own document tokens name the member", async () => {
  const ada = await plenum.owner();
  const ben = await ada.invite("Ben");
  const document = await ada.import("Hello");
  const [hers, his] = [await edit(plenum, await ada.ticket(document)), await edit(plenum, await ben.ticket(document))];
  his.awareness.setLocalStateField("user", { name: "The boss" });
  await becomes(() => hers.others().map(({ id, name }) => ({ id, name })), [{ id: ben.member.id, name: "Ben" }]);
});

test("G5: nobody can move or remove another person's caret", async () => {
  const { name: doc } = ticket(plenum);
  const as = (name) => ticket(plenum, { doc, sub: name, name });
  const [ada, mallory] = [await openFrames(plenum, as("Ada")), await openFrames(plenum, as("Mallory"))];
  const ben = await edit(plenum, as("Ben"));
  ada.announce(7, 1, { user: {}, place: 1 });
  await becomes(() => ben.awareness.getStates().get(7)?.place, 1);

  for (const [step, forged] of [{ user: {}, place: 666 }, null].entries()) {
    mallory.announce(7, 1000 + step, forged);
    mallory.announce(8, 1 + step, { user: {}, step });
    await becomes(() => ben.awareness.getStates().get(8)?.step, step);
    assert.equal(ben.awareness.getStates().get(7)?.place, 1);
  }
  ada.announce(7, 2, { user: {}, place: 2 });
  await becomes(() => ben.awareness.getStates().get(7)?.place, 2);
  assert.equal(ben.awareness.getStates().get(7).user.name, "Ada");
});

test("presence that is oversized or not JSON reaches nobody", async () => {
  const document = ticket(plenum);
  const ben = await edit(plenum, document);
  (await openFrames(plenum, document)).announce(7, 1, { user: { name: "x".repeat(100_000) } });
  (await openFrames(plenum, document)).write(1, Uint8Array.of(1, 8, 1, 2, ...Buffer.from("{x")));
  (await openFrames(plenum, document)).announce(9, 1, { user: { name: "Ada" } });
  await until("Ada's caret", () => ben.awareness.getStates().has(9));
  assert.deepEqual(namesSeenBy(ben), ["Ada"]);
  assert.deepEqual(ben.closes, []);
});
