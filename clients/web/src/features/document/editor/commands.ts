// What the toolbar offers.

import type { ChainedCommands, Editor } from '@tiptap/core';
import * as icons from 'lucide-react';

export type Command = {
  label: string;
  icon: icons.LucideIcon;
  run: (chain: ChainedCommands) => ChainedCommands;
  isActive?: (editor: Editor) => boolean;
};

const mark = (name: string, label: string, icon: icons.LucideIcon): Command => ({
  label,
  icon,
  run: (chain) => chain.toggleMark(name),
  isActive: (editor) => editor.isActive(name),
});

const list = (name: string, item: string, label: string, icon: icons.LucideIcon): Command => ({
  label,
  icon,
  run: (chain) => chain.toggleList(name, item),
  isActive: (editor) => editor.isActive(name),
});

const heading = (level: 1 | 2 | 3, icon: icons.LucideIcon): Command => ({
  label: `Heading ${level}`,
  icon,
  run: (chain) => chain.setHeading({ level }),
  isActive: (editor) => editor.isActive('heading', { level }),
});

export const TEXT: Command = {
  label: 'Text',
  icon: icons.Type,
  run: (chain) => chain.setParagraph(),
  isActive: (editor) => editor.isActive('paragraph'),
};

export const STYLES: Command[] = [
  TEXT,
  heading(1, icons.Heading1),
  heading(2, icons.Heading2),
  heading(3, icons.Heading3),
  {
    label: 'Code block',
    icon: icons.SquareCode,
    run: (chain) => chain.setCodeBlock(),
    isActive: (editor) => editor.isActive('codeBlock'),
  },
];

export const MARKS = [
  mark('bold', 'Bold', icons.Bold),
  mark('italic', 'Italic', icons.Italic),
  mark('underline', 'Underline', icons.Underline),
  mark('strike', 'Strikethrough', icons.Strikethrough),
  mark('code', 'Code', icons.Code),
];

export const BLOCKS: Command[] = [
  list('bulletList', 'listItem', 'Bulleted list', icons.List),
  list('orderedList', 'listItem', 'Numbered list', icons.ListOrdered),
  list('taskList', 'taskItem', 'Task list', icons.ListTodo),
  {
    label: 'Quote',
    icon: icons.TextQuote,
    run: (chain) => chain.toggleBlockquote(),
    isActive: (editor) => editor.isActive('blockquote'),
  },
];

export const INSERTS: Command[] = [
  { label: 'Table', icon: icons.Table, run: (chain) => chain.insertTable({ rows: 3, cols: 3 }) },
  { label: 'Divider', icon: icons.Minus, run: (chain) => chain.setHorizontalRule() },
];

export const TABLE_EDITS: Command[] = [
  { label: 'Add row below', icon: icons.BetweenHorizontalStart, run: (chain) => chain.addRowAfter() },
  { label: 'Add column to the right', icon: icons.BetweenVerticalStart, run: (chain) => chain.addColumnAfter() },
  { label: 'Delete row', icon: icons.Rows3, run: (chain) => chain.deleteRow() },
  { label: 'Delete column', icon: icons.Columns3, run: (chain) => chain.deleteColumn() },
  { label: 'Delete table', icon: icons.Trash2, run: (chain) => chain.deleteTable() },
];

export const HISTORY: Command[] = [
  { label: 'Undo', icon: icons.Undo2, run: (chain) => chain.undo() },
  { label: 'Redo', icon: icons.Redo2, run: (chain) => chain.redo() },
];
