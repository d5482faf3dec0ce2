// Random edits that between them make Yjs write every kind of struct and content it has.

import * as Y from "yjs";

const WORDS = ["a", "word ", "é", "漢字", "😀", "👩‍🔬", "𝒳y", "\n", "\0", '\\"', "long ".repeat(30)];
const KEYS = ["a", "b", "c", "", "ключ", "🔑"];
const NUMBERS = [0, -0, 1, -1, 127, 128, 2 ** 31, -(2 ** 31), 2 ** 53 - 1, 1.5, 0.1, 1e300, NaN, -Infinity];
const FORMATS = [{ bold: true }, { bold: null }, { italic: {} }, { link: { href: "/é" } }, { size: 1.5, bold: true }];

export const rootsOf = (doc) => [
  doc.getText("text"),
  doc.getArray("array"),
  doc.getMap("map"),
  doc.getXmlFragment("xml"),
];

function plainValue(random, depth = 0) {
  const inner = () => (depth < 3 ? plainValue(random, depth + 1) : null);
  const bytes = () => Uint8Array.from(random.several(20, () => random.below(256)));
  const object = () => Object.fromEntries(random.several(3, () => [random.pick(KEYS), inner()]));
  const scalars = [null, true, false, ...(depth ? [undefined, 5n, -(2n ** 63n)] : [])];
  const makers = [WORDS, NUMBERS, scalars].map((list) => () => random.pick(list));
  return random.pick([...makers, bytes, object, () => random.several(3, inner)])();
}

function value(random) {
  if (!random.oneIn(3)) return plainValue(random);
  const subdocument = () => new Y.Doc({ guid: `sub-${random.below(1e6)}`, autoLoad: random.oneIn(2), meta: { n: 1 } });
  const types = [Y.Map, Y.Array, Y.Text, Y.XmlFragment].map((Type) => () => new Type());
  return random.pick([...types, () => new Y.Text(random.pick(WORDS)), subdocument])();
}

function span(random, type) {
  const start = random.below(type.length);
  return [start, 1 + random.below(Math.min(type.length - start, 6))];
}

/** Inserts and deletes land anywhere, so they split surrogate pairs. */
function editText(random, text) {
  const at = random.below(text.length + 1);
  const choice = text.length ? random.below(10) : 0;
  if (choice < 4) text.insert(at, random.pick(WORDS));
  else if (choice < 5) text.insert(at, random.pick(WORDS), { ...random.pick(FORMATS) });
  else if (choice < 6)
    text.insertEmbed(at, random.oneIn(3) ? new Y.Map() : { image: random.pick(WORDS), size: [1, 2.5] });
  else if (choice < 8) text.delete(...span(random, text));
  // A format that changes nothing would split a pair here and in no update, so each has a new value.
  else if (choice < 9) text.format(...span(random, text), { ...random.pick(FORMATS), mark: random.below(1e9) });
  else text.setAttribute(random.pick(KEYS), random.pick(WORDS));
}

function editArray(random, array) {
  if (array.length && random.oneIn(3)) array.delete(...span(random, array));
  else
    array.insert(
      random.below(array.length + 1),
      random.several(4, () => value(random)),
    );
}

function editMap(random, map) {
  if (random.oneIn(5)) map.delete(random.pick(KEYS));
  else map.set(random.pick(KEYS), random.oneIn(8) ? random.pick([undefined, 2n ** 60n]) : value(random));
}

function editXml(random, xml) {
  const children = [() => new Y.XmlElement("p"), () => new Y.XmlText(random.pick(WORDS)), () => new Y.XmlHook("hook")];
  if (xml instanceof Y.XmlElement && random.oneIn(3)) xml.setAttribute(random.pick(KEYS), plainValue(random));
  else if (xml.length && random.oneIn(4)) xml.delete(random.below(xml.length));
  else xml.insert(random.below(xml.length + 1), [random.pick(children)()]);
}

function childrenOf(type) {
  if (type instanceof Y.Text) return type.toDelta().map((run) => run.insert);
  return type instanceof Y.Map ? [...type.values()] : type.toArray();
}

export function editSomewhere(random, doc) {
  let type = random.pick(rootsOf(doc));
  while (!random.oneIn(3)) {
    type = random.pick(childrenOf(type).filter((child) => child instanceof Y.AbstractType)) ?? type;
  }
  if (type instanceof Y.Text) editText(random, type);
  else if (type instanceof Y.Array) editArray(random, type);
  else if (type instanceof Y.Map) editMap(random, type);
  else editXml(random, type);
}
