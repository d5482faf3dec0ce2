// Which documents hold edits that the server has not acknowledged, whether they are open or not.

import { Store } from '@/ui/store';

export const unsavedDocuments = new Store<readonly string[]>([]);

const warn = (event: BeforeUnloadEvent) => event.preventDefault();

export function markUnsaved(id: string, unsaved: boolean) {
  const ids = unsavedDocuments.get();
  if (ids.includes(id) === unsaved) return;
  unsavedDocuments.set(unsaved ? [...ids, id] : ids.filter((other) => other !== id));
  if (unsavedDocuments.get().length > 0) addEventListener('beforeunload', warn);
  else removeEventListener('beforeunload', warn);
}
