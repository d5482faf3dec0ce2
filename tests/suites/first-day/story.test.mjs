// The first day, played in two Chromium windows on a personal install. Each test is the next scene.

import { API_KEY } from "../../support/agents.mjs";
import { PASSWORD } from "../../support/api.mjs";
import { openWindow, startBrowser } from "../../support/browser.mjs";
import { callsTool, startModel } from "../../support/model.mjs";
import { personalPlenum } from "../../support/plenum.mjs";
import { assert, test } from "../../support/test.mjs";
import { becomes, until } from "../../support/wait.mjs";

const plenum = await (await personalPlenum()).start([]);
const [browser, model] = [await startBrowser(), await startModel()];
const ada = await openWindow(browser, plenum, "story-ada", await plenum.setupLink());
const ben = await openWindow(browser, plenum, "story-ben", "about:blank");

const SUMMARY = `Summary: ${"Ada and Ben are planning the launch 🚀, in English and 日本語. ".repeat(8)}That is all.`;
const account = (name) => ({ "Your name": name, Email: `${name.toLowerCase()}@example.com`, Password: PASSWORD });
const written = { agenda: "Agenda: ship it", notes: "Notes: agreed" };

let scenesLeftUnfinished = 0;
function scene(name, play) {
  test(name, async () => {
    assert.equal(scenesLeftUnfinished++, 0, "An earlier scene failed.");
    await play();
    scenesLeftUnfinished--;
  });
}

scene("Ada opens the printed link, and makes her account and workspace", async () => {
  await ada.submit({ "Workspace name": "Acme", ...account("Ada") }, "Create workspace");
  await ada.page.getByRole("textbox", { name: "Message #general" }).waitFor();
});

scene("she invites Ben with a link, and he joins", async () => {
  await ada.click(/^Account menu/);
  await ada.click("Settings", "menuitem");
  await ada.click("Create invite link");
  await ben.page.goto(await ada.page.getByLabel("Invite link").inputValue());
  await ben.page.getByText("Ada invited you").waitFor();
  await ben.submit(account("Ben"), "Join workspace");
  await ben.say("Hello!");
});

scene("she enters a model key in Settings, and adds an agent", async () => {
  await ada.click("Model", "link");
  await ada.submit({ "Base URL": model.url, "API key": API_KEY }, "Save");
  await ada.page.getByText("Model saved.").waitFor();
  assert.equal(await ada.page.getByLabel("API key").inputValue(), "");
  assert.equal((await (await ada.page.request.get("/v1/model")).json()).model.base_url, model.url);
  await ada.click("Agents", "link");
  await ada.click("New agent");
  await ada.submit({ Name: "Scribe" }, "Add agent");
  await ada.page.getByText("@scribe").waitFor();
});

scene("they type in one document, and see each other's carets", async () => {
  await ada.click("general", "link");
  await ada.hears("Ben", "Hello!");
  await ada.click("New document");
  await ada.page.getByLabel("Title").fill("Launch plan");
  await ada.page.keyboard.press("Enter");
  await ada.type("Agenda:\nNotes:");

  await ben.click("Launch plan", "link");
  await ben.placeCaretAfter("Agenda:");
  await Promise.all([ben.type(" ship it"), ada.type(" agreed")]);
  for (const window of [ada, ben]) await window.reads(written.agenda, written.notes);
  await becomes(() => Promise.all([ada.carets(), ben.carets()]), [["Ben"], ["Ada"]]);
});

scene("she asks @scribe, whose text streams in under its caret while they keep typing, and it replies", async () => {
  const document = ada.page.url().split("/").at(-1);
  let isTyping = false;
  const summarise = async () => {
    await until("both to be typing", () => isTyping);
    return callsTool("doc_insert", { document, after: "start", markdown: SUMMARY });
  };
  model.script.push(callsTool("doc_read", { document }), summarise, { text: "I added a **summary** at the top." });
  const seen = await ben.editor.evaluateHandle((editor) => {
    const seen = { frames: new Set(), carets: new Set() };
    new MutationObserver(() => {
      const top = editor.firstElementChild.textContent;
      if (top.startsWith("S")) seen.frames.add(top.replace("Scribe", ""));
      editor.querySelectorAll(".collaboration-carets__label").forEach((label) => seen.carets.add(label.textContent));
    }).observe(editor, { subtree: true, childList: true, characterData: true });
    return seen;
  });

  await ada.say("@scribe add a summary at the top");
  await ada.placeCaretAfter("Notes:");
  const replied = Promise.all([ada, ben].map((window) => window.hears("Scribe", "I added a summary at the top.")));
  let isOver = false;
  const stop = () => (isOver = true);
  replied.then(stop, stop);
  const keepTyping = async (window, line) => {
    while (!isOver) {
      await window.type(" more");
      written[line] += " more";
      isTyping = true;
    }
  };
  await Promise.all([replied, keepTyping(ben, "agenda"), keepTyping(ada, "notes")]);

  for (const window of [ada, ben]) await window.reads(SUMMARY, written.agenda, written.notes);
  const { frames, carets } = await seen.evaluate(({ frames, carets }) => ({
    frames: frames.size,
    carets: [...carets],
  }));
  assert.ok(frames >= 3, `The summary came in ${frames} frames.`);
  assert.ok(carets.includes("Scribe"), `The carets were ${carets}.`);
  assert.equal(model.requests[0].key, API_KEY);
  assert.match(model.requests[1].results[0], /Agenda: ship it/);
});

scene(
  "G1: after kill -9 they are shown as offline, and after a restart all that showed as saved is there",
  async () => {
    await ben.type(" last words");
    written.agenda += " last words";
    for (const window of [ada, ben]) await window.shows("saved");
    await plenum.kill();
    for (const window of [ada, ben]) await window.shows("offline");

    // With their windows cut off from it, what a fresh window gets can only have come from the disk.
    const [address, { cookies }] = [ada.page.url(), await ada.page.context().storageState()];
    const sameAddress = plenum.env.PLENUM_LISTEN;
    plenum.env.PLENUM_LISTEN = "127.0.0.1:0";
    await plenum.start([]);
    const signedIn = { cookie: `${cookies[0].name}=${cookies[0].value}` };
    const fresh = await openWindow(browser, plenum, "story-fresh", new URL(address).pathname, signedIn);
    await fresh.reads(SUMMARY, written.agenda, written.notes);
    await fresh.hears("Scribe", "I added a summary at the top.");
    fresh.assertNoFaults();
    await plenum.kill();
    plenum.env.PLENUM_LISTEN = sameAddress;
  },
);

scene("their windows come back by themselves, with what was typed offline", async () => {
  await ada.type(" offline");
  assert.equal(await ada.saveState(), "offline");
  await plenum.start([]);
  for (const window of [ada, ben]) {
    await window.reads(SUMMARY, written.agenda, `${written.notes} offline`);
    await window.shows("saved");
  }
  await ben.say("We are back.");
  await ada.hears("Ben", "We are back.");
  assert.equal(await ada.chat.getByRole("article").count(), 4);
});

scene("no request left the server, and neither console has an error", () => {
  for (const window of [ada, ben]) window.assertNoFaults();
});
