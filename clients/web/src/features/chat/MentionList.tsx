import type { Member } from '@/api/types';
import { MemberAvatar } from '@/features/members/MemberAvatar';
import { Badge } from '@/ui/Badge';

type MentionListProps = { id: string; members: Member[]; highlighted: Member; onChoose: (member: Member) => void };

/** Focus stays in the composer, which handles the keys. */
export function MentionList({ id, members, highlighted, onChoose }: MentionListProps) {
  return (
    <div
      id={id}
      role="listbox"
      aria-label="Mention"
      className="floating absolute inset-x-0 bottom-full mb-2 max-w-sm p-1"
    >
      {members.map((member) => (
        <div
          key={member.id}
          id={`${id}-${member.id}`}
          role="option"
          tabIndex={-1}
          aria-selected={member === highlighted}
          className="flex h-9 cursor-pointer items-center gap-2 rounded-lg px-2 hover:bg-hover aria-selected:bg-selected"
          onMouseDown={(event) => {
            event.preventDefault();
            onChoose(member);
          }}
        >
          <MemberAvatar member={member} size="small" />
          <span className="truncate font-medium">{member.name}</span>
          <span className="mr-auto truncate text-muted">@{member.handle}</span>
          {member.kind === 'agent' && <Badge>Agent</Badge>}
        </div>
      ))}
    </div>
  );
}
