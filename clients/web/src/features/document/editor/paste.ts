// Pasted Markdown becomes formatting. Pasting with Shift, or into a code block, keeps it as it is.

import { Extension } from '@tiptap/core';
import { Plugin } from '@tiptap/pm/state';
import type { EditorView } from '@tiptap/pm/view';
import { Marked } from 'marked';

/** The parser runs on the page's thread, so anything longer is pasted as text. */
const LONGEST = 200_000;

/** A fence, a list, a table's rule, or a heading. A lone `#` line may be a comment, so a blank line must follow it. */
const BLOCK_SYNTAX = /^(?:```|(?:[-*]|\d+\.) \S.*\n *(?:[-*]|\d+\.) |\| *:?-+:? *\||#{2,6} \S|# \S.*\n\n)/m;

const escapeHtml = (text: string) => text.replaceAll('&', '&amp;').replaceAll('<', '&lt;');

const markdown = new Marked({
  gfm: true,
  breaks: true,
  renderer: { html: ({ text, block }) => (block ? `<pre>${escapeHtml(text.trimEnd())}</pre>` : escapeHtml(text)) },
});

export const MarkdownPaste = Extension.create({
  name: 'markdownPaste',
  addProseMirrorPlugins() {
    // A paste event does not say which keys are down.
    let literal = false;
    const noteShift = (_view: EditorView, event: KeyboardEvent) => {
      literal = event.shiftKey && event.key !== 'Insert';
    };
    const handlePaste = (view: EditorView, event: ClipboardEvent) => !literal && pasteMarkdown(view, event);
    return [new Plugin({ props: { handleDOMEvents: { keydown: noteShift, keyup: noteShift }, handlePaste } })];
  },
});

function pasteMarkdown(view: EditorView, { clipboardData }: ClipboardEvent) {
  if (!clipboardData || clipboardData.types.includes('text/html')) return false;
  if (view.state.selection.$from.parent.type.spec.code) return false;
  const text = clipboardData.getData('text/plain').replaceAll('\r\n', '\n');
  if (text.length > LONGEST || !BLOCK_SYNTAX.test(text)) return false;
  try {
    return view.pasteHTML(toHtml(text));
  } catch {
    // The parser recurses, so thousands of nested quotes overflow the stack.
    return false;
  }
}

/** The HTML that the schema reads. A parsed document is inert: it loads and runs nothing. */
function toHtml(text: string) {
  const { body } = new DOMParser().parseFromString(markdown.parse(text, { async: false }), 'text/html');
  for (const code of body.querySelectorAll('pre > code')) code.textContent = code.textContent.replace(/\n$/, '');
  for (const list of body.querySelectorAll('ul')) {
    const boxes = [...list.children].map((item) => item.querySelector(':scope > input, :scope > p > input'));
    if (boxes.includes(null)) continue;
    list.dataset.type = 'taskList';
    for (const box of boxes) {
      box?.closest('li')?.setAttribute('data-type', 'taskItem');
      box?.closest('li')?.setAttribute('data-checked', String(box.hasAttribute('checked')));
      box?.remove();
    }
  }
  for (const box of body.querySelectorAll('input')) box.replaceWith(box.checked ? '[x]' : '[ ]');
  return body.innerHTML;
}
