import { Caller } from "../../support/api.mjs";
import { openFrames } from "../../support/frames.mjs";
import { startPlenum } from "../../support/plenum.mjs";
import { edit } from "../../support/providers.mjs";
import { assert, test } from "../../support/test.mjs";
import { until } from "../../support/wait.mjs";

const plenum = await startPlenum();

/** Each gives the caller who is about to lose access, and the act that takes it away. */
const LOSSES = {
  "revoking a token": async (_, ben) => {
    const { id, token } = await ben.call("token.create", { name: "script" });
    return [new Caller(plenum, { token }), () => ben.call("token.revoke", { token: id })];
  },
  "signing out": (_, ben) => [new Caller(plenum, { cookie: ben.cookie }), () => ben.call("session.delete")],
  "removing a member": (ada, ben) => [ben, () => ada.call("member.remove", { member: ben.member.id })],
};

for (const [loss, prepare] of Object.entries(LOSSES)) {
  test(`G4: ${loss} ends its sockets and streams within 2 s, and nobody else's`, async () => {
    const ada = await plenum.owner();
    const [loser, takeAway] = await prepare(ada, await ada.invite("Ben"));
    const document = await ada.import("Hello");
    const [hers, herStream] = [await edit(plenum, await ada.ticket(document)), await ada.follow()];
    const ticket = await loser.ticket(document);
    const editors = [await edit(plenum, ticket), await edit(plenum, ticket, { client: "y-websocket" })];
    const stream = await loser.follow();

    await takeAway();
    const isOver = () => stream.ended && editors.every((editor) => editor.closes.length);
    await until("the connections to end", isOver, {
      timeout: 2000,
      state: () => [stream.ended, ...editors.map((one) => one.state())],
    });
    await loser.refused(401, "message.list", { channel: "general" });
    assert.ok((await openFrames(plenum, ticket)).denial, "Its document token still opens the document.");
    assert.deepEqual([hers.closes, herStream.ended], [[], false]);
  });
}

test("a removed member stays the author of what they wrote", async () => {
  const ada = await plenum.owner();
  const ben = await ada.invite("Ben");
  await ben.post("Goodbye");
  await ada.call("member.remove", { member: ben.member.id });
  assert.equal((await ada.messages())[0].author.name, "Ben");
  assert.equal((await ada.call("member.list")).items.find(({ id }) => id === ben.member.id).removed, true);
});
