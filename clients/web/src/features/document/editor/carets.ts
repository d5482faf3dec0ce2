import { Extension } from '@tiptap/core';
import { yCursorPlugin } from '@tiptap/y-tiptap';
import type { Awareness } from 'y-protocols/awareness';
import * as Y from 'yjs';
import { readPeer } from '../sync/presence';

/** Other people's and agents' carets. Tiptap's own extension throws on a malformed one, which would stop the editor. */
export function carets(awareness: Awareness) {
  return Extension.create({
    name: 'carets',
    addProseMirrorPlugins: () => [
      yCursorPlugin(awareness, {
        awarenessStateFilter: (own, client, state) => own !== client && hasCaret(state, awareness.doc),
        cursorBuilder: buildCaret,
        selectionBuilder: (user) => ({
          class: 'collaboration-carets__selection',
          style: `background-color: ${readPeer(user).color}33`,
        }),
      }),
    ],
  });
}

function hasCaret(state: Record<string, unknown>, doc: Y.Doc) {
  try {
    const { anchor, head } = state.cursor as Record<string, unknown>;
    return [anchor, head].every((position) =>
      Y.createAbsolutePositionFromRelativePosition(Y.createRelativePositionFromJSON(position), doc),
    );
  } catch {
    return false;
  }
}

function buildCaret(user: unknown) {
  const { name, color, agent } = readPeer(user);
  const label = document.createElement('span');
  label.className = 'collaboration-carets__label';
  label.textContent = name;
  const caret = document.createElement('span');
  caret.className = 'collaboration-carets__caret';
  caret.ariaHidden = 'true';
  caret.style.setProperty('--peer', color);
  caret.toggleAttribute('data-agent', agent);
  caret.append(label);
  return caret;
}
