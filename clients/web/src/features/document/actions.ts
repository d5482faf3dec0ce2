// What a person does to a document as a whole. Each action reports its own failure.

import { navigate } from 'wouter/use-browser-location';
import { api, call } from '@/api/client';
import { Failure } from '@/api/failure';
import type { Channel, Document } from '@/api/types';
import { documentPath } from '@/features/channel/place';
import { notify, notifyFailure } from '@/ui/toasts';
import { rememberDocument } from './documents';

export const UNTITLED = 'Untitled';

/** The server's `REQUEST_BYTES`. */
const LARGEST_IMPORT_MIB = 32;

function open(channel: Channel, document: Document) {
  rememberDocument(document);
  navigate(documentPath(channel, document.id));
}

export async function createDocument(channel: Channel) {
  try {
    const params = { path: { channel: channel.id } };
    open(channel, await call(api.POST('/v1/channels/{channel}/documents', { params, body: { title: UNTITLED } })));
  } catch (error) {
    notifyFailure(error);
  }
}

/** Asks for a Markdown file, and makes a document of it. */
export function importDocument(channel: Channel) {
  const input = window.document.createElement('input');
  input.type = 'file';
  input.accept = '.md,.markdown,.txt,text/markdown,text/plain';
  input.addEventListener('change', () => {
    const file = input.files?.[0];
    if (file) importFile(channel, file).catch(notifyFailure);
  });
  input.click();
}

async function importFile(channel: Channel, file: File) {
  if (file.size > LARGEST_IMPORT_MIB * 2 ** 20) {
    throw new Failure('too_large', `${file.name} is over the limit of ${LARGEST_IMPORT_MIB} MiB. Split it first.`);
  }
  const body = { markdown: await readUtf8(file), file_name: file.name };
  const params = { path: { channel: channel.id } };
  if (file.size > 2 ** 18) notify(`Importing ${file.name}…`);
  open(channel, await call(api.POST('/v1/channels/{channel}/documents/import', { params, body })));
}

async function readUtf8(file: File) {
  const bytes = await file.arrayBuffer();
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes);
  } catch {
    throw new Failure('invalid', `${file.name} is not UTF-8 text. Save it as UTF-8, and import it again.`);
  }
}

export async function renameDocument(document: Document, title: string) {
  rememberDocument({ ...document, title });
  try {
    await call(api.PATCH('/v1/documents/{document}', { params: { path: { document: document.id } }, body: { title } }));
  } catch (error) {
    rememberDocument(document);
    notifyFailure(error);
  }
}

export async function exportDocument({ id }: Document) {
  try {
    const params = { path: { document: id } };
    const { title, content } = await call(api.GET('/v1/documents/{document}/export', { params }));
    const link = window.document.createElement('a');
    link.href = URL.createObjectURL(new Blob([content], { type: 'text/markdown' }));
    link.download = `${title}.md`;
    link.click();
    setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
  } catch (error) {
    notifyFailure(error);
  }
}
