// Keeps a document connected while a view shows it, and after that until its edits are saved.

import { useEffect } from 'react';
import { api, call } from '@/api/client';
import { Failure } from '@/api/failure';
import { queryClient, SESSION_KEY } from '@/api/queryClient';
import { Store, useStore } from '@/ui/store';
import { markUnsaved } from '../unsaved';
import { LiveDocument } from './LiveDocument';

const TOKEN_TIMEOUT_MILLISECONDS = 10_000;

const documents = new Store<Record<string, LiveDocument>>({});
const viewers = new Map<string, number>();

async function fetchToken(document: string) {
  // Edits wait here while their author signs in again.
  if (!queryClient.getQueryData(SESSION_KEY)) throw new Failure('unauthenticated', 'Sign in to save your edits.');
  const signal = AbortSignal.timeout(TOKEN_TIMEOUT_MILLISECONDS);
  return (await call(api.POST('/v1/documents/{document}/token', { params: { path: { document } }, signal }))).token;
}

function connect(id: string) {
  const live = new LiveDocument(`${location.origin.replace(/^http/, 'ws')}/v1/sync`, id, () => fetchToken(id));
  live.unsaved.subscribe(() => {
    markUnsaved(id, live.unsaved.get());
    closeIfIdle(id);
  });
  documents.update((all) => ({ ...all, [id]: live }));
}

function close(id: string) {
  const { [id]: live, ...others } = documents.get();
  documents.set(others);
  markUnsaved(id, false);
  live?.destroy();
}

function closeIfIdle(id: string) {
  if (viewers.get(id)) return;
  // Later, so that the provider is not destroyed inside one of its own callbacks.
  setTimeout(() => {
    if (!viewers.get(id) && !documents.get()[id]?.unsaved.get()) close(id);
  });
}

/** Drops what this page holds of a document, unsaved edits included, and loads the server's copy. */
export function reloadDocument(id: string) {
  close(id);
  connect(id);
}

export function useLiveDocument(id: string): LiveDocument | undefined {
  useEffect(() => {
    viewers.set(id, (viewers.get(id) ?? 0) + 1);
    if (!documents.get()[id]) connect(id);
    return () => {
      viewers.set(id, (viewers.get(id) ?? 1) - 1);
      closeIfIdle(id);
    };
  }, [id]);
  return useStore(documents)[id];
}
