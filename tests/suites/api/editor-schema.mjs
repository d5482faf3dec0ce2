// The web app's own editor schema, bundled from its source, as the judge of what the server writes.

import assert from "node:assert/strict";
import { createRequire } from "node:module";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import * as Y from "yjs";
import { repository } from "../../support/processes.mjs";
import { bodyOf } from "../../support/rich-text.mjs";

const web = join(repository, "clients/web");
const importFromWeb = (name) => import(pathToFileURL(createRequire(`${web}/`).resolve(name)));
const { runnerImport } = await importFromWeb("vite");
const load = async (source) => (await runnerImport(source, { root: web, logLevel: "error" })).module;
const { schemaExtensions } = await load(join(web, "src/features/document/schema.ts"));
const { getSchema } = await load("@tiptap/core");
const schema = getSchema(schemaExtensions);

function toJson(node) {
  if (node instanceof Y.XmlElement) {
    return { type: node.nodeName, attrs: node.getAttributes(), content: node.toArray().flatMap(toJson) };
  }
  return node.toDelta().map(({ insert, attributes = {} }) => {
    return { type: "text", text: insert, marks: Object.entries(attributes).map(([type, attrs]) => ({ type, attrs })) };
  });
}

/** Throws unless the editor's schema allows all of the document. Gives it as ProseMirror's JSON. */
export function assertEditorAccepts(doc) {
  const content = bodyOf(doc).toArray().flatMap(toJson);
  assert.ok(content.every((block) => block.type !== "text"));
  if (content.length === 0) return null;
  const node = schema.nodeFromJSON({ type: "doc", content });
  node.check();
  return JSON.parse(JSON.stringify(node));
}
