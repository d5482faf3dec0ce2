import { ChevronsUpDown, LogOut, Settings } from 'lucide-react';
import { navigate } from 'wouter/use-browser-location';
import { MemberAvatar } from '@/features/members/MemberAvatar';
import { signOut, useSession } from '@/features/session/session';
import { Menu, MenuChoices, MenuItem, MenuSeparator } from '@/ui/Menu';
import { useStore } from '@/ui/store';
import { notifyFailure } from '@/ui/toasts';
import { theme, THEMES } from './theme';

export function UserMenu() {
  const { member, email } = useSession();
  const chosen = useStore(theme);
  const trigger = (
    <button type="button" className="flex w-full items-center gap-2.5 rounded-lg p-2 text-left hover:bg-hover">
      <span className="sr-only">Account menu:</span>
      <MemberAvatar member={member} size="large" />
      <span className="min-w-0 flex-1">
        <span className="block truncate font-medium">{member.name}</span>
        <span className="block truncate text-xs text-faint">{email}</span>
      </span>
      <ChevronsUpDown className="text-faint" />
    </button>
  );

  return (
    <Menu trigger={trigger} side="top">
      <MenuItem icon={Settings} onSelect={() => navigate('/settings/members')}>
        Settings
      </MenuItem>
      <MenuSeparator />
      <MenuChoices label="Theme" choices={THEMES} chosen={chosen} onChoose={(choice) => theme.set(choice)} />
      <MenuSeparator />
      <MenuItem icon={LogOut} onSelect={() => signOut().catch(notifyFailure)}>
        Sign out
      </MenuItem>
    </Menu>
  );
}
