import { useQuery } from '@tanstack/react-query';
import { Plus } from 'lucide-react';
import { useState } from 'react';
import { Link } from 'wouter';
import { allPages, api, call } from '@/api/client';
import type { Agent } from '@/api/types';
import { AGENT_COLOR } from '@/features/members/colors';
import { refreshMembers } from '@/features/members/members';
import { useIsAdmin } from '@/features/session/session';
import { Avatar } from '@/ui/Avatar';
import { Button } from '@/ui/Button';
import { ConfirmButton } from '@/ui/Dialog';
import { Loaded } from '@/ui/states';
import { AgentDialog } from './AgentDialog';
import { modelQuery } from './model';
import { Row, Rows, Section } from './parts';

export function AgentSettings() {
  const admin = useIsAdmin();
  const model = useQuery(modelQuery).data?.model;
  const agents = useQuery({
    queryKey: ['agents'],
    queryFn: () => allPages((query) => call(api.GET('/v1/agents', { params: { query } }))),
  });
  const [editing, setEditing] = useState<Agent | 'new'>();

  const refresh = () => Promise.all([agents.refetch(), refreshMembers()]);
  const remove = (member: string) =>
    call(api.DELETE('/v1/members/{member}', { params: { path: { member } } })).then(refresh);

  const add = (
    <Button variant="primary" icon={Plus} onClick={() => setEditing('new')}>
      New agent
    </Button>
  );

  return (
    <Section
      title="Agents"
      description="An agent answers when it is mentioned, and can edit that channel’s documents."
      action={admin && add}
    >
      {admin && model === null && (
        <p className="mb-3 rounded-lg bg-warning-soft px-3 py-2 text-[13px] text-warning">
          Agents can’t answer yet.{' '}
          <Link href="/settings/model" className="font-medium underline underline-offset-2">
            Choose what they run on
          </Link>
        </p>
      )}
      <Loaded what="the agents" query={agents}>
        {(items) => (
          <Rows label="Agents" items={items} empty={admin ? 'No agents yet.' : 'No agents yet. An admin can add one.'}>
            {(agent) => (
              <Row
                picture={<Avatar name={agent.name} color={AGENT_COLOR} agent size="large" />}
                title={
                  <>
                    {agent.name} <span className="font-normal text-faint">@{agent.handle}</span>
                  </>
                }
                detail={agent.instructions || 'No instructions.'}
              >
                {admin && (
                  <>
                    <Button
                      variant="ghost"
                      size="small"
                      aria-label={`Edit ${agent.name}`}
                      onClick={() => setEditing(agent)}
                    >
                      Edit
                    </Button>
                    <ConfirmButton
                      action="Remove"
                      subject={agent.name}
                      consequence="Its runs stop at once. What it wrote stays."
                      onConfirm={() => remove(agent.id)}
                    />
                  </>
                )}
              </Row>
            )}
          </Rows>
        )}
      </Loaded>
      {editing && (
        <AgentDialog
          agent={editing === 'new' ? undefined : editing}
          onSaved={refresh}
          onClose={() => setEditing(undefined)}
        />
      )}
    </Section>
  );
}
