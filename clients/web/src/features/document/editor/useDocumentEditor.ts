import { Collaboration } from '@tiptap/extension-collaboration';
import { ListKeymap } from '@tiptap/extension-list';
import { Dropcursor, Gapcursor, Placeholder } from '@tiptap/extensions';
import type { EditorProps } from '@tiptap/pm/view';
import { useEditor } from '@tiptap/react';
import { useEffect, useMemo } from 'react';
import { useStore } from '@/ui/store';
import { schemaExtensions } from '../schema';
import type { LiveDocument } from '../sync/LiveDocument';
import { carets } from './carets';
import { MarkdownPaste } from './paste';
import './editor.css';

const editorProps: EditorProps = {
  attributes: { class: 'prose document', role: 'textbox', 'aria-label': 'Document', 'aria-multiline': 'true' },
  scrollMargin: 80,
  // A plain click places the caret, so that a link's text can be edited.
  handleClick(_view, _position, { target, ctrlKey, metaKey }) {
    const link = (ctrlKey || metaKey) && target instanceof Element ? target.closest('a[href]') : null;
    if (link instanceof HTMLAnchorElement) open(link.href, '_blank', 'noopener,noreferrer');
    return link !== null;
  },
};

export function useDocumentEditor(live: LiveDocument) {
  const writable = useStore(live.writable);
  const extensions = useMemo(
    () => [
      ...schemaExtensions,
      Collaboration.configure({ document: live.doc, field: 'default' }),
      carets(live.awareness),
      ListKeymap,
      MarkdownPaste,
      Gapcursor,
      Dropcursor.configure({ color: 'var(--color-accent)', width: 2 }),
      Placeholder.configure({ placeholder: 'Start writing, or ask an agent in the chat…' }),
    ],
    [live],
  );
  const editor = useEditor({ extensions, editorProps, editable: writable });

  useEffect(() => {
    if (editor.isEditable !== writable) editor.setEditable(writable, false);
  }, [editor, writable]);

  return editor;
}
