import { CloudOff, FileText, FileUp, Plus } from 'lucide-react';
import { useSyncExternalStore } from 'react';
import type { Channel } from '@/api/types';
import { documentPath } from '@/features/channel/place';
import { SidebarLink, SidebarSection } from '@/features/shell/SidebarSection';
import { IconButton } from '@/ui/Button';
import { createDocument, importDocument } from './actions';
import { useDocuments } from './documents';
import { unsavedDocuments } from './unsaved';

export function DocumentList({ channel, open }: { channel: Channel; open: string | undefined }) {
  const actions = (
    <>
      <IconButton label="Import Markdown" icon={FileUp} onClick={() => importDocument(channel)} />
      <IconButton label="New document" icon={Plus} onClick={() => createDocument(channel)} />
    </>
  );
  return (
    <SidebarSection title="Documents" query={useDocuments(channel)} empty="None in this channel yet." actions={actions}>
      {({ id, title }) => (
        <SidebarLink href={documentPath(channel, id)} icon={FileText} label={title} current={id === open}>
          {id !== open && <UnsavedMark id={id} />}
        </SidebarLink>
      )}
    </SidebarSection>
  );
}

function UnsavedMark({ id }: { id: string }) {
  const unsaved = useSyncExternalStore(unsavedDocuments.subscribe, () => unsavedDocuments.get().includes(id));
  return unsaved && <CloudOff role="img" aria-label="Has unsaved edits" className="animate-appear-late text-warning" />;
}
