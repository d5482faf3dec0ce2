import type { Editor } from '@tiptap/core';
import { Button } from '@/ui/Button';
import { copyText } from '@/ui/clipboard';
import { Detail } from '@/ui/Detail';
import { OfflineBanner } from '@/ui/states';
import { useStore } from '@/ui/store';
import { notify } from '@/ui/toasts';
import type { LiveDocument } from './sync/LiveDocument';

type TroubleProps = { live: LiveDocument; editor?: Editor; onReload: () => void };

/** Says why a document is not being saved, and what becomes of the edits. */
export function Trouble({ live, editor, onReload }: TroubleProps) {
  const state = useStore(live.saveState);
  const reason = useStore(live.reason);
  const unsaved = useStore(live.unsaved);

  if (state === 'offline') {
    return (
      <OfflineBanner>
        {reason && <Detail text={`${reason} `} />}
        Reconnecting…{' '}
        {editor ? 'Keep this tab open, and your edits will be sent.' : 'The document will open by itself.'}
      </OfflineBanner>
    );
  }
  if (state !== 'refused') return null;

  async function copy() {
    if (editor && (await copyText(editor.getText()))) notify('Copied the document’s text.');
  }

  return (
    <div role="alert" className="border-b bg-danger-soft px-5 py-3">
      <p className="font-medium text-danger">
        {unsaved ? 'Your latest edits can’t be stored' : 'This document is disconnected'}
      </p>
      <p className="mt-0.5 text-muted">
        <Detail text={reason ?? ''} />
      </p>
      <div className="mt-2.5 flex flex-wrap gap-2">
        {unsaved && (
          <Button size="small" onClick={copy}>
            Copy the text
          </Button>
        )}
        <Button size="small" onClick={onReload}>
          {unsaved ? 'Discard them and reopen' : 'Reopen'}
        </Button>
      </div>
    </div>
  );
}
