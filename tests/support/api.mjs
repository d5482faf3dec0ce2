// Someone who calls the HTTP API. Operations go by name, and find their routes in /openapi.json.

import assert from "node:assert/strict";
import { follow } from "./events.mjs";

export const PASSWORD = "correct horse battery";

/** The secret part of a one-time link. */
export const secretOf = (link) => new URL(link).hash.slice(1);

export async function loadCatalogue(url) {
  const { paths } = await (await fetch(`${url}/openapi.json`)).json();
  const entries = Object.entries(paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, spec]) => [
      spec.operationId,
      { ...spec, path, method: method.toUpperCase() },
    ]),
  );
  return new Map(entries);
}

let people = 0;

export class Caller {
  /** With a `token` it calls as a program does, and without one as a browser, which keeps its cookie. */
  constructor(plenum, { token, cookie } = {}) {
    Object.assign(this, { plenum, token, cookie });
  }

  /** The same caller, at another node of the cluster. */
  via(node) {
    return Object.assign(new Caller(node), this, { plenum: node });
  }

  headers() {
    if (this.token) return { authorization: `Bearer ${this.token}` };
    return { origin: this.plenum.url, ...(this.cookie && { cookie: this.cookie }) };
  }

  /** Sends an operation and gives the `Response`. A header given as `undefined` is left out. */
  send(name, input = {}, { key, headers, signal } = {}) {
    const { path, method } = this.plenum.catalogue.get(name) ?? assert.fail(`There is no operation ${name}.`);
    const rest = Object.fromEntries(Object.entries(input).filter(([field]) => !path.includes(`{${field}}`)));
    const url = new URL(this.plenum.url + path.replace(/{(\w+)}/g, (_, field) => encodeURIComponent(input[field])));
    const body = ["GET", "DELETE"].includes(method) ? undefined : JSON.stringify(rest);
    if (!body) url.search = new URLSearchParams(Object.entries(rest).filter(([, value]) => value != null));
    const all = { ...this.headers(), "content-type": body && "application/json", "idempotency-key": key, ...headers };
    return fetch(url, { method, body, signal, headers: Object.entries(all).filter(([, value]) => value != null) });
  }

  /** Gives `{ status, headers, body }`, whatever the outcome. */
  async attempt(name, input, options) {
    const response = await this.send(name, input, options);
    const cookie = response.headers.getSetCookie()[0];
    if (cookie && !this.token) this.cookie = cookie.split(";")[0];
    const text = await response.text();
    const isJson = response.headers.get("content-type")?.includes("json");
    return { status: response.status, headers: response.headers, body: isJson ? JSON.parse(text) : text };
  }

  async call(name, input, options) {
    const { status, body } = await this.attempt(name, input, options);
    assert.equal(status, 200, `${name} answered ${status}: ${JSON.stringify(body)}`);
    return body;
  }

  /** Expects a refusal with this status, and gives its problem document. */
  async refused(expected, name, input, options) {
    const { status, headers, body } = await this.attempt(name, input, options);
    assert.equal(
      status,
      expected,
      `${name} answered ${status}, not ${expected}: ${JSON.stringify(body).slice(0, 500)}`,
    );
    assert.match(headers.get("content-type"), /^application\/problem\+json/);
    assert.equal(body.status, status);
    return body;
  }

  /** Every page of a list, in the order fetched. */
  async pages(name, input) {
    const pages = [];
    let cursor;
    do {
      const page = await this.call(name, { ...input, cursor });
      pages.push(page.items);
      cursor = page.next_cursor;
    } while (cursor);
    return pages;
  }

  /** Invites someone, who joins and is signed in with a cookie. */
  async invite(name, role) {
    const { url } = await this.call("invitation.create", { role });
    const guest = new Caller(this.plenum);
    const email = `guest${++people}@example.com`;
    const session = await guest.call("invitation.accept", { token: secretOf(url), name, email, password: PASSWORD });
    return Object.assign(guest, session);
  }

  post(text, more) {
    return this.call("message.post", { channel: "general", text, ...more });
  }

  /** The whole channel, oldest first. */
  async messages(channel = "general") {
    return (await this.pages("message.list", { channel, limit: 200 })).reverse().flat();
  }

  follow(channel = "general", options = {}) {
    return follow(this, channel, options);
  }

  /** Gives the new document's id. */
  async import(markdown, more) {
    return (await this.call("doc.import", { channel: "general", title: "Notes", markdown, ...more })).id;
  }

  async export(document) {
    return (await this.call("doc.export", { document })).content;
  }

  async outline(document) {
    return (await this.call("doc.outline", { document })).blocks;
  }

  /** What a sync client needs to open one of Plenum's own documents as this person. */
  async ticket(document) {
    return { name: document, token: (await this.call("doc.token", { document })).token };
  }
}
