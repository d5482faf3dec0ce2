// Which documents hold edits that the server has not acknowledged, whether they are open or not.

import { warnOnLeaving } from '@/ui/leaving';
import { Store } from '@/ui/store';

export const unsavedDocuments = new Store<readonly string[]>([]);

export function markUnsaved(id: string, unsaved: boolean) {
  const ids = unsavedDocuments.get();
  if (ids.includes(id) === unsaved) return;
  unsavedDocuments.set(unsaved ? [...ids, id] : ids.filter((other) => other !== id));
  warnOnLeaving(unsavedDocuments, unsavedDocuments.get().length > 0);
}
