// A document as the web app's editor keeps it in Yjs.

import { readFileSync } from "node:fs";
import * as Y from "yjs";

/** Every node type and mark, written as Plenum exports it. */
export const RICH_MARKDOWN = readFileSync(new URL("rich.md", import.meta.url), "utf8");

export const bodyOf = (doc) => doc.getXmlFragment("default");

export const plainText = (text) =>
  text
    .toDelta()
    .map((run) => run.insert)
    .join("");

/** Every run of text, in reading order. */
export const textsOf = (doc) => [...bodyOf(doc).createTreeWalker((node) => node instanceof Y.XmlText)];

export const linesOf = (doc) => textsOf(doc).map(plainText);

/** Types straight after the first occurrence of `anchor`. */
export function typeAfter(doc, anchor, typed) {
  const text = textsOf(doc).find((candidate) => plainText(candidate).includes(anchor));
  text.insert(plainText(text).indexOf(anchor) + anchor.length, typed);
}
