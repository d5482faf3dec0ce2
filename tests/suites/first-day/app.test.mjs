// The web app off the happy path.

import { ALLOW_LOOPBACK, ownerWithScribe } from "../../support/agents.mjs";
import { PASSWORD } from "../../support/api.mjs";
import { openWindow, startBrowser } from "../../support/browser.mjs";
import { startModel } from "../../support/model.mjs";
import { startPlenum } from "../../support/plenum.mjs";
import { assert, test } from "../../support/test.mjs";

const [plenum, browser] = [await startPlenum(ALLOW_LOOPBACK), await startBrowser()];

test("with no model, a mention shows a notice that says how to set one", async () => {
  const ben = await (await ownerWithScribe(plenum)).invite("Ben");
  const window = await openWindow(browser, plenum, "app-notice", "/", ben);
  await window.say("@scribe hello");
  await window.chat
    .getByRole("note", { name: "Notice from Plenum" })
    .getByRole("link", { name: /Settings/ })
    .click();
  await window.page.waitForURL("/settings/model");
  window.assertNoFaults();
});

test("a failed run says why, and Retry finishes it", async () => {
  const model = await startModel({ status: 401 }, { text: "Hello, Ben." });
  const ben = await (await ownerWithScribe(plenum, model)).invite("Ben");
  const window = await openWindow(browser, plenum, "app-retry", "/", ben);
  await window.say("@scribe hello");
  const failure = window.page.getByRole("group", { name: /Scribe couldn.t finish/ });
  assert.match(await failure.textContent(), /key/i);
  await window.click("Retry");
  await window.hears("Scribe", "Hello, Ben.");
  await failure.waitFor({ state: "detached" });
  window.assertNoFaults();
});

test("signing out leads to the sign-in page, and signing in leads back to the link that was opened", async () => {
  const ben = await (await plenum.owner()).invite("Ben");
  const document = await ben.import("Behind the door");
  const window = await openWindow(browser, plenum, "app-sign-in", "/", ben);
  await window.click(/^Account menu/);
  await window.click("Sign out", "menuitem");
  await window.page.waitForURL(/sign-in/);
  await ben.refused(401, "session.get");

  await window.page.goto(`/c/general/d/${document}`);
  await window.submit({ Email: ben.email, Password: "wrong password" }, "Sign in");
  await window.page
    .getByRole("alert")
    .filter({ hasText: /password/i })
    .waitFor();
  await window.submit({ Password: PASSWORD }, "Sign in");
  await window.reads("Behind the door");
  window.assertNoFaults();
});

test("G4: a removed member's window goes back to the sign-in page", async () => {
  const ada = await plenum.owner();
  const ben = await ada.invite("Ben");
  const window = await openWindow(browser, plenum, "app-removed", `/c/general/d/${await ada.import("Plans")}`, ben);
  await window.reads("Plans");
  await ada.call("member.remove", { member: ben.member.id });
  await window.page.waitForURL(/sign-in/);
});

test("hostile names, messages and documents stay text", async () => {
  const model = await startModel();
  const tag = "<img src=x onerror=alert(1)>";
  const hostile = `${tag} <script>alert(2)</script> [link](javascript:alert(3)) ![pixel](${model.origin}/pixel.png)`;
  const ada = await plenum.owner();
  const [ben, mallory] = [await ada.invite("Ben"), await ada.invite(tag)];
  await mallory.post(hostile);
  const document = await mallory.import(`Start ${hostile}`, { title: tag });
  const window = await openWindow(browser, plenum, "app-hostile", `/c/general/d/${document}`, ben);
  await window.hears(tag, "<script>alert(2)</script>");
  await window.editor.getByText("Start").waitFor();
  const live = 'body script, img[src="x"], img[src*="pixel"], [onerror], a[href^="javascript" i]';
  assert.equal(await window.page.locator(live).count(), 0);
  window.assertNoFaults();
});
