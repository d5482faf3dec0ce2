import { useQuery } from '@tanstack/react-query';
import { Hash, Plus, Search, UserPlus } from 'lucide-react';
import { navigate } from 'wouter/use-browser-location';
import { channelsQuery } from '@/features/channel/channels';
import { channelPath, usePlace } from '@/features/channel/place';
import { DocumentList } from '@/features/document/DocumentList';
import { MemberAvatar } from '@/features/members/MemberAvatar';
import { membersQuery } from '@/features/members/members';
import { useIsAdmin, useSession } from '@/features/session/session';
import { Badge } from '@/ui/Badge';
import { IconButton } from '@/ui/Button';
import { shortcut } from '@/ui/keys';
import { Logo } from '@/ui/Logo';
import { overlay } from './overlay';
import { SIDEBAR_ROW, SidebarLink, SidebarSection } from './SidebarSection';
import { UserMenu } from './UserMenu';

export function Sidebar() {
  const { workspace } = useSession();
  const place = usePlace();
  const channels = useQuery(channelsQuery);

  return (
    <nav aria-label="Workspace" className="flex h-full flex-col bg-sunken">
      <div className="flex h-13 shrink-0 items-center gap-2.5 px-4">
        <Logo className="size-6" />
        <span className="truncate text-[15px] font-semibold">{workspace.name}</span>
      </div>
      <div className="px-2">
        <button
          type="button"
          className={`${SIDEBAR_ROW} border bg-canvas shadow-xs hover:text-ink`}
          onClick={() => overlay.set('palette')}
        >
          <Search className="text-faint" />
          Jump to…
          <kbd className="ml-auto font-sans text-xs text-faint pointer-coarse:hidden">{shortcut('K')}</kbd>
        </button>
      </div>
      <div className="relative flex-1 space-y-4 overflow-y-auto px-2 py-4">
        <SidebarSection
          title="Channels"
          query={channels}
          actions={<IconButton label="New channel" icon={Plus} onClick={() => overlay.set('new-channel')} />}
        >
          {(channel) => (
            <SidebarLink
              href={channelPath(channel)}
              icon={Hash}
              label={channel.name}
              current={channel.id === place.channel?.id}
            />
          )}
        </SidebarSection>
        {place.channel && <DocumentList channel={place.channel} open={place.documentId} />}
        <MemberList />
      </div>
      <div className="border-t p-2">
        <UserMenu />
      </div>
    </nav>
  );
}

function MemberList() {
  const me = useSession().member;
  const admin = useIsAdmin();
  const members = useQuery({ ...membersQuery, select: (all) => all.filter((member) => !member.removed) });
  const invite = <IconButton label="Add people" icon={UserPlus} onClick={() => navigate('/settings/members')} />;
  return (
    <SidebarSection title="People and agents" query={members} actions={admin && invite}>
      {(member) => (
        <div className={SIDEBAR_ROW} title={`@${member.handle}`}>
          <MemberAvatar member={member} size="small" />
          <span className="truncate">{member.name}</span>
          {member.id === me.id && <span className="text-xs text-faint">you</span>}
          {member.kind === 'agent' && <Badge>Agent</Badge>}
        </div>
      )}
    </SidebarSection>
  );
}
