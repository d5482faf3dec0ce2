// Real Chromium windows, each with cookies of its own, that find things by role and label.

import assert from "node:assert/strict";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { chromium } from "playwright-core";
import { repository } from "./processes.mjs";
import { defer } from "./scope.mjs";
import { PATIENCE, becomes } from "./wait.mjs";

export async function startBrowser() {
  const args = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"];
  const browser = await chromium.launch({ executablePath: process.env.CHROMIUM, args });
  defer(() => browser.close());
  return browser;
}

/** Chromium logs these itself, for a refused request or a server that is away. */
const NETWORK_NOISE = /^(Failed to load resource|WebSocket connection to)/;

class Window {
  /** Console errors, exceptions, policy violations, dialogs and requests to other origins. */
  faults = [];

  constructor(page) {
    this.page = page;
    this.editor = page.getByRole("textbox", { name: "Document", exact: true });
    this.chat = page.getByRole("log", { name: "Messages" });
    this.composer = page.getByRole("textbox", { name: /^Message #/ });
  }

  click(name, role = "button") {
    return this.page.getByRole(role, { name, exact: typeof name === "string" }).click();
  }

  async submit(fields, button) {
    for (const [label, value] of Object.entries(fields)) await this.page.getByLabel(label, { exact: true }).fill(value);
    await this.click(button);
  }

  async say(text) {
    await this.composer.fill(text);
    await this.composer.press("Enter");
  }

  hears(author, text) {
    return this.chat.getByRole("article", { name: author }).filter({ hasText: text }).waitFor();
  }

  /** The text of each top-level block, without the names on carets. */
  blocks() {
    return this.editor.evaluate((editor) => {
      const copy = editor.cloneNode(true);
      copy.querySelectorAll(".collaboration-carets__caret").forEach((caret) => caret.remove());
      return [...copy.children].map((block) => block.textContent.replaceAll("\u00a0", " ").replaceAll("\u2060", ""));
    });
  }

  reads(...blocks) {
    return becomes(() => this.blocks(), blocks);
  }

  carets() {
    return this.page.locator(".collaboration-carets__label").allTextContents();
  }

  async placeCaretAfter(text) {
    await this.editor.locator("p", { hasText: text }).click();
    await this.page.keyboard.press("End");
  }

  type(text) {
    return this.page.keyboard.type(text, { delay: 15 });
  }

  saveState() {
    return this.page.locator("[data-save-state]").getAttribute("data-save-state");
  }

  shows(state) {
    return becomes(() => this.saveState(), state);
  }

  assertNoFaults() {
    assert.deepEqual(this.faults, []);
  }
}

/** Opens `path`, signed in as `caller` if there is one. The last view is left in tests/artifacts under `name`. */
export async function openWindow(browser, plenum, name, path, caller) {
  const context = await browser.newContext({ baseURL: plenum.url, viewport: { width: 1400, height: 900 } });
  context.setDefaultTimeout(PATIENCE);
  if (caller) {
    const [cookie, value] = caller.cookie.split("=");
    await context.addCookies([{ name: cookie, value, url: plenum.url }]);
  }
  const page = await context.newPage();
  const window = new Window(page);
  const { host } = new URL(plenum.url);
  const isForeign = (url) => /^(http|ws)s?:$/.test(url.protocol) && url.host !== host;
  await context.route(isForeign, (route) => {
    window.faults.push(`A request to ${route.request().url()}`);
    return route.abort();
  });
  page.on("websocket", (socket) => isForeign(new URL(socket.url())) && window.faults.push(socket.url()));
  page.on("pageerror", (error) => window.faults.push(error.stack));
  page.on("dialog", (dialog) => window.faults.push(`A dialog: ${dialog.type()}`) && dialog.accept());
  page.on("console", (message) => {
    if (message.type() === "error" && !NETWORK_NOISE.test(message.text())) window.faults.push(message.text());
  });
  defer(async () => {
    const artifacts = join(repository, "tests/artifacts");
    mkdirSync(artifacts, { recursive: true });
    if (!page.isClosed()) await page.screenshot({ path: join(artifacts, `${name}.png`) });
    await context.close();
  });
  await page.goto(path);
  return window;
}
