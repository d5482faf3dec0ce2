import { FilePlus, Files, FileText, FileUp } from 'lucide-react';
import { navigate } from 'wouter/use-browser-location';
import type { Channel } from '@/api/types';
import { documentPath } from '@/features/channel/place';
import { Button } from '@/ui/Button';
import { Menu, MenuItem, MenuSeparator } from '@/ui/Menu';
import { createDocument, importDocument } from './actions';
import { useDocuments } from './documents';

/** The way to a channel's documents where the sidebar is out of sight. */
export function DocumentsMenu({ channel }: { channel: Channel }) {
  const documents = useDocuments(channel).data ?? [];
  const trigger = (
    <Button size="small" icon={Files} className="md:hidden">
      Documents
    </Button>
  );
  return (
    <Menu trigger={trigger} align="end">
      <MenuItem icon={FilePlus} onSelect={() => createDocument(channel)}>
        New document
      </MenuItem>
      <MenuItem icon={FileUp} onSelect={() => importDocument(channel)}>
        Import Markdown
      </MenuItem>
      {documents.length > 0 && <MenuSeparator />}
      {documents.map(({ id, title }) => (
        <MenuItem key={id} icon={FileText} onSelect={() => navigate(documentPath(channel, id))}>
          {title}
        </MenuItem>
      ))}
    </Menu>
  );
}
