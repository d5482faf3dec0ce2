import { useQuery } from '@tanstack/react-query';
import { api, call } from '@/api/client';
import { MemberAvatar } from '@/features/members/MemberAvatar';
import { membersQuery, refreshMembers } from '@/features/members/members';
import { useIsAdmin, useSession } from '@/features/session/session';
import { Badge } from '@/ui/Badge';
import { ConfirmButton } from '@/ui/Dialog';
import { Loaded } from '@/ui/states';
import { Invitations } from './Invitations';
import { Row, Rows, Section } from './parts';

export function MemberSettings() {
  const { workspace, member: me } = useSession();
  const admin = useIsAdmin();
  const members = useQuery(membersQuery);

  async function remove(member: string) {
    await call(api.DELETE('/v1/members/{member}', { params: { path: { member } } }));
    await refreshMembers();
  }

  return (
    <>
      {admin && <Invitations />}
      <Section
        title="People"
        description={`Everyone in ${workspace.name} is in all of its channels.${admin ? '' : ' An admin can invite more.'}`}
      >
        <Loaded what="the members" query={members}>
          {(all) => (
            <Rows label="People" items={all.filter(({ kind, removed }) => kind === 'human' && !removed)}>
              {(member) => (
                <Row
                  picture={<MemberAvatar member={member} size="large" />}
                  title={
                    <>
                      {member.name}
                      {member.role !== 'member' && <Badge>{member.role === 'owner' ? 'Owner' : 'Admin'}</Badge>}
                    </>
                  }
                  detail={`@${member.handle}${member.id === me.id ? ' · you' : ''}`}
                >
                  {admin && member.role !== 'owner' && member.id !== me.id && (
                    <ConfirmButton
                      action="Remove"
                      subject={member.name}
                      consequence="They are signed out at once, and their API tokens stop working. What they wrote stays."
                      onConfirm={() => remove(member.id)}
                    />
                  )}
                </Row>
              )}
            </Rows>
          )}
        </Loaded>
      </Section>
    </>
  );
}
