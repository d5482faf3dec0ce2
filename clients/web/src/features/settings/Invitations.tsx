import { useMutation, useQuery } from '@tanstack/react-query';
import { Link } from 'lucide-react';
import { useState } from 'react';
import { allPages, api, call } from '@/api/client';
import { useMembers } from '@/features/members/members';
import { Button } from '@/ui/Button';
import { formatDate } from '@/ui/dates';
import { ConfirmButton } from '@/ui/Dialog';
import { Secret } from '@/ui/Secret';
import { Select } from '@/ui/Select';
import { Loaded } from '@/ui/states';
import { notifyFailure } from '@/ui/toasts';
import { Row, Rows, Section } from './parts';

export function Invitations() {
  const members = useMembers();
  const [role, setRole] = useState<'member' | 'admin'>('member');
  const invitations = useQuery({
    queryKey: ['invitations'],
    queryFn: () => allPages((query) => call(api.GET('/v1/invitations', { params: { query } }))),
    refetchInterval: 15_000,
  });
  const create = useMutation({
    mutationFn: () => call(api.POST('/v1/invitations', { body: { role } })),
    onSuccess: () => void invitations.refetch(),
    onError: notifyFailure,
    gcTime: 0,
  });

  async function revoke(invitation: string) {
    await call(api.DELETE('/v1/invitations/{invitation}', { params: { path: { invitation } } }));
    if (create.data?.invitation.id === invitation) create.reset();
    await invitations.refetch();
  }

  const action = (
    <div className="flex gap-2">
      <Select
        aria-label="Role"
        value={role}
        onChange={(event) => setRole(event.target.value === 'admin' ? 'admin' : 'member')}
      >
        <option value="member">Member</option>
        <option value="admin">Admin</option>
      </Select>
      <Button variant="primary" icon={Link} busy={create.isPending} onClick={() => create.mutate()}>
        Create invite link
      </Button>
    </div>
  );

  return (
    <Section title="Invitations" description="Each link lets one person join within seven days." action={action}>
      {create.data && (
        <Secret label="Invite link" value={create.data.url} note="Send it to the person now. It is shown only once." />
      )}
      <Loaded what="the invitations" query={invitations}>
        {(items) => (
          <Rows label="Pending invitations" items={items} empty="No invitations are pending.">
            {({ id, role: invitedAs, created_by, expires_at }) => (
              <Row
                picture={<Link />}
                title={invitedAs === 'admin' ? 'For a new admin' : 'For a new member'}
                detail={`Made by ${members.find((member) => member.id === created_by)?.name ?? 'an admin'} · expires ${formatDate(expires_at)}`}
              >
                <ConfirmButton
                  action="Revoke"
                  subject="this invitation"
                  consequence="Its link stops working at once."
                  onConfirm={() => revoke(id)}
                />
              </Row>
            )}
          </Rows>
        )}
      </Loaded>
    </Section>
  );
}
