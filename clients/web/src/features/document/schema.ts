// The document schema, which the server also writes. Opening a document must change nothing in it,
// so no extension here may add to a transaction that came from someone else.
//
// Tests import this file in Node: it uses no React, no CSS and no path alias.

import { type Extensions, InputRule, mergeAttributes, Node } from '@tiptap/core';
import { Blockquote } from '@tiptap/extension-blockquote';
import { Bold } from '@tiptap/extension-bold';
import { Code } from '@tiptap/extension-code';
import { CodeBlock } from '@tiptap/extension-code-block';
import { Document } from '@tiptap/extension-document';
import { HardBreak } from '@tiptap/extension-hard-break';
import { Heading } from '@tiptap/extension-heading';
import { HorizontalRule } from '@tiptap/extension-horizontal-rule';
import { Italic } from '@tiptap/extension-italic';
import { Link } from '@tiptap/extension-link';
import { BulletList, ListItem, OrderedList, TaskItem, TaskList } from '@tiptap/extension-list';
import { Paragraph } from '@tiptap/extension-paragraph';
import { Strike } from '@tiptap/extension-strike';
import { Table, TableCell, TableHeader, TableRow } from '@tiptap/extension-table';
import { Text } from '@tiptap/extension-text';
import { Underline } from '@tiptap/extension-underline';
import { isSafeLink, OUTSIDE_LINK } from '../../ui/links.ts';

const SafeLink = Link.extend({
  addAttributes: () => ({ href: { default: null }, title: { default: null } }),

  renderHTML({ HTMLAttributes: { href, title } }) {
    return ['a', isSafeLink(href) ? { href, title, ...OUTSIDE_LINK } : { title }, 0];
  },

  // Stands in for `autolink`, which would also link addresses in other people's edits and on load.
  addInputRules() {
    const addressThenSpace = new InputRule({
      find: /(?<=^|\s)(https?:\/\/\S*[^\s.,;:!?)])[.,;:!?)]* $/,
      handler: ({ state, range, match: [, href = ''] }) => {
        state.tr.addMark(range.from, range.from + href.length, this.type.create({ href }));
      },
    });
    return [...(this.parent?.() ?? []), addressThenSpace];
  },

  addKeyboardShortcuts() {
    return {
      // Links an address at the end of a line, and leaves the key to whatever handles it next.
      Enter: ({ editor: { state, view } }) => {
        const { $from, empty } = state.selection;
        const before = $from.nodeBefore;
        if (!empty || $from.parent.type.spec.code || !before?.text || before.marks.length > 0) return false;
        const match = /(?<=^|\s)(https?:\/\/\S*[^\s.,;:!?)])[.,;:!?)]*$/.exec(before.text);
        if (!match?.[1]) return false;
        const from = $from.pos - match[0].length;
        view.dispatch(state.tr.addMark(from, from + match[1].length, this.type.create({ href: match[1] })));
        return false;
      },
    };
  },
}).configure({ autolink: false, markdownLinks: true, openOnClick: false, isAllowedUri: (href) => isSafeLink(href) });

const NumberedList = OrderedList.extend({
  addAttributes: () => ({
    start: { default: 1, parseHTML: (list) => (list instanceof HTMLOListElement ? list.start : 1) },
  }),
});

const imageAttribute = (name: string) => ({
  default: null,
  parseHTML: (element: HTMLElement) => element.getAttribute(`data-image-${name}`) ?? element.getAttribute(name),
  renderHTML: (attributes: Record<string, unknown>) => ({ [`data-image-${name}`]: attributes[name] }),
});

/** Shown as a chip and never loaded, as fetching it would tell a third party who is reading. */
const Image = Node.create({
  name: 'image',
  group: 'inline',
  inline: true,
  atom: true,
  draggable: true,
  addAttributes: () => ({ src: imageAttribute('src'), alt: imageAttribute('alt'), title: imageAttribute('title') }),
  parseHTML: () => [{ tag: 'img[src]' }, { tag: 'span[data-image-src]' }],
  renderHTML({ node, HTMLAttributes }) {
    const address = String(node.attrs.src ?? '').slice(0, 200);
    const attributes = mergeAttributes(HTMLAttributes, { class: 'image-chip', title: address });
    return ['span', attributes, ['span', String(node.attrs.alt || 'Image')], ['span', address]];
  },
});

export const schemaExtensions: Extensions = [
  Document,
  Paragraph,
  Text,
  Heading,
  Blockquote,
  BulletList,
  NumberedList,
  ListItem,
  TaskList,
  TaskItem.configure({ nested: true }),
  CodeBlock.configure({ enableTabIndentation: true, tabSize: 2 }),
  HorizontalRule,
  HardBreak,
  Table,
  TableRow,
  TableHeader,
  TableCell,
  Image,
  Bold,
  Italic,
  Strike,
  Underline,
  Code.extend({ excludes: 'code' }),
  SafeLink,
];
