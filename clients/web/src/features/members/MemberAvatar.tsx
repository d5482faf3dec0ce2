import type { Member } from '@/api/types';
import { Avatar, type AvatarSize } from '@/ui/Avatar';
import { colorOf } from './colors';
import { useMembers } from './members';

export function MemberAvatar({ member, size }: { member: Pick<Member, 'id' | 'kind' | 'name'>; size: AvatarSize }) {
  const color = colorOf(member.id, useMembers());
  return <Avatar name={member.name} color={color} agent={member.kind === 'agent'} size={size} />;
}
