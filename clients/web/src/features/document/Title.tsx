import { useEffect, useRef, useState } from 'react';
import type { Document } from '@/api/types';
import { isComposing } from '@/ui/keys';
import { warnOnLeaving } from '@/ui/leaving';
import { renameDocument, UNTITLED } from './actions';

export const TITLE_ID = 'document-title';

type TitleProps = { document: Document; readOnly: boolean; focusFirst: boolean; onDone: () => void };

export function Title({ document, readOnly, focusFirst, onDone }: TitleProps) {
  const input = useRef<HTMLTextAreaElement>(null);
  /** Set only while it is being edited, so that other people's renames show the rest of the time. */
  const [draft, setDraft] = useState<string>();
  const shown = draft ?? (document.title === UNTITLED ? '' : document.title);

  useEffect(() => {
    if (focusFirst && !window.document.activeElement?.matches('input, textarea')) input.current?.focus();
  }, [focusFirst]);

  const isEdited = draft !== undefined;
  useEffect(() => {
    warnOnLeaving(input, isEdited);
    return () => warnOnLeaving(input, false);
  }, [isEdited]);

  function commit() {
    const title = draft?.trim();
    setDraft(undefined);
    if (title && title !== document.title) void renameDocument(document, title);
  }

  return (
    // The hidden copy of the title gives the box its height.
    <div className="relative mb-5 text-[32px]/10 font-bold tracking-tight">
      <div aria-hidden className="invisible wrap-anywhere whitespace-pre-wrap">{`${shown} `}</div>
      <textarea
        id={TITLE_ID}
        ref={input}
        aria-label="Title"
        placeholder={UNTITLED}
        value={shown}
        maxLength={200}
        readOnly={readOnly}
        className="absolute inset-0 size-full resize-none overflow-hidden outline-none"
        onChange={(event) => setDraft(event.target.value.replaceAll('\n', ' '))}
        onBlur={commit}
        onKeyDown={(event) => {
          if (event.key === 'Escape') setDraft(undefined);
          if (event.key !== 'Enter' || isComposing(event.nativeEvent)) return;
          event.preventDefault();
          onDone();
        }}
      />
    </div>
  );
}
