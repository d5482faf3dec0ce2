import { useQuery } from '@tanstack/react-query';
import { Command } from 'cmdk';
import { FilePlus, FileText, FileUp, Hash, LogOut, type LucideIcon, Plus, Search } from 'lucide-react';
import { navigate } from 'wouter/use-browser-location';
import type { Channel } from '@/api/types';
import { channelsQuery } from '@/features/channel/channels';
import { channelPath, documentPath, usePlace } from '@/features/channel/place';
import { createDocument, importDocument } from '@/features/document/actions';
import { useDocuments } from '@/features/document/documents';
import { signOut } from '@/features/session/session';
import { SECTIONS } from '@/features/settings/sections';
import { Modal, ModalTitle } from '@/ui/Dialog';
import { notifyFailure } from '@/ui/toasts';
import { closeOverlay, overlay } from './overlay';
import { theme, THEMES } from './theme';

/** Matches on the label alone, as an item's value may be an id. A label that starts with the search ranks first. */
function rank(_value: string, search: string, [label = '']: string[] = []) {
  const text = label.toLowerCase();
  const words = search.toLowerCase().trim().split(/\s+/);
  if (!words.every((word) => text.includes(word))) return 0;
  return text.startsWith(words.join(' ')) ? 1 : 0.5;
}

export function Palette() {
  const { channel } = usePlace();
  const channels = useQuery(channelsQuery).data;

  return (
    <Modal onClose={closeOverlay} className="floating fixed inset-x-4 top-[12dvh] mx-auto max-w-xl overflow-hidden">
      <ModalTitle className="sr-only">Command palette</ModalTitle>
      <Command label="Search channels, documents and commands" filter={rank} vimBindings={false} loop>
        <div className="flex items-center gap-2.5 border-b px-4">
          <Search className="text-faint" />
          <Command.Input placeholder="Jump to, or run a command…" className="h-12 flex-1 text-base outline-none" />
        </div>
        <Command.List className="max-h-[min(26rem,60dvh)] scroll-py-2 overflow-y-auto p-2 **:[[cmdk-group-heading]]:px-2.5 **:[[cmdk-group-heading]]:py-1.5 **:[[cmdk-group-heading]]:text-xs **:[[cmdk-group-heading]]:font-medium **:[[cmdk-group-heading]]:text-faint">
          <Command.Empty className="py-8 text-center text-muted">Nothing matches.</Command.Empty>
          <Command.Group heading="Channels">
            {channels?.map((each) => (
              <Item key={each.id} id={each.id} icon={Hash} label={each.name} run={() => navigate(channelPath(each))} />
            ))}
            <Item icon={Plus} label="New channel" run={() => overlay.set('new-channel')} />
          </Command.Group>
          {channel && <DocumentItems channel={channel} />}
          <Command.Group heading="Settings">
            {SECTIONS.map(({ name, label, icon }) => (
              <Item key={name} icon={icon} label={`Settings: ${label}`} run={() => navigate(`/settings/${name}`)} />
            ))}
            {THEMES.map((each) => (
              <Item key={each.name} icon={each.icon} label={`Theme: ${each.label}`} run={() => theme.set(each)} />
            ))}
            <Item icon={LogOut} label="Sign out" run={() => signOut().catch(notifyFailure)} />
          </Command.Group>
        </Command.List>
      </Command>
    </Modal>
  );
}

function DocumentItems({ channel }: { channel: Channel }) {
  return (
    <Command.Group heading={`Documents in #${channel.name}`}>
      {useDocuments(channel).data?.map(({ id, title }) => (
        <Item key={id} id={id} icon={FileText} label={title} run={() => navigate(documentPath(channel, id))} />
      ))}
      <Item icon={FilePlus} label="New document" run={() => createDocument(channel)} />
      <Item icon={FileUp} label="Import Markdown" run={() => importDocument(channel)} />
    </Command.Group>
  );
}

function Item({ id, icon: Icon, label, run }: { id?: string; icon: LucideIcon; label: string; run: () => unknown }) {
  return (
    <Command.Item
      value={id ?? label}
      keywords={[label]}
      className="flex h-9 cursor-pointer items-center gap-2.5 rounded-lg px-2.5 aria-selected:bg-selected"
      onSelect={() => {
        closeOverlay();
        run();
      }}
    >
      <Icon className="text-muted" />
      <span className="truncate">{label}</span>
    </Command.Item>
  );
}
