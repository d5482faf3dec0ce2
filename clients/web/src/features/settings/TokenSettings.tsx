import { useQuery } from '@tanstack/react-query';
import { KeyRound, Plus } from 'lucide-react';
import { useState } from 'react';
import { allPages, api, call } from '@/api/client';
import { Button } from '@/ui/Button';
import { formatDate } from '@/ui/dates';
import { Detail } from '@/ui/Detail';
import { ConfirmButton, Dialog, DialogActions } from '@/ui/Dialog';
import { Form, TextField } from '@/ui/Form';
import { Secret } from '@/ui/Secret';
import { Loaded } from '@/ui/states';
import { Row, Rows, Section } from './parts';

export function TokenSettings() {
  const tokens = useQuery({
    queryKey: ['tokens'],
    queryFn: () => allPages((query) => call(api.GET('/v1/tokens', { params: { query } }))),
  });
  const [naming, setNaming] = useState(false);
  const [made, setMade] = useState<{ id: string; token: string }>();

  async function create(value: (name: string) => string) {
    setMade(await call(api.POST('/v1/tokens', { body: { name: value('name') } })));
    setNaming(false);
    await tokens.refetch();
  }

  async function revoke(token: string) {
    await call(api.DELETE('/v1/tokens/{token}', { params: { path: { token } } }));
    if (made?.id === token) setMade(undefined);
    await tokens.refetch();
  }

  return (
    <Section
      title="API tokens"
      description={<Detail text="A token acts as you. The command line reads it from `PLENUM_TOKEN`." />}
      action={
        <Button variant="primary" icon={Plus} onClick={() => setNaming(true)}>
          New token
        </Button>
      }
    >
      {made && <Secret label="Your new token" value={made.token} note="Copy it now. It is shown only once." />}
      <Loaded what="your tokens" query={tokens}>
        {(items) => (
          <Rows label="API tokens" items={items} empty="You have no tokens.">
            {({ id, name, created_at }) => (
              <Row picture={<KeyRound />} title={name} detail={`Made ${formatDate(created_at)}`}>
                <ConfirmButton
                  action="Revoke"
                  subject={name}
                  consequence="Whatever uses this token loses access at once."
                  onConfirm={() => revoke(id)}
                />
              </Row>
            )}
          </Rows>
        )}
      </Loaded>
      {naming && (
        <Dialog title="New token" description="It can do all that you can." onClose={() => setNaming(false)}>
          <Form label="New token" onSubmit={create}>
            <TextField name="name" label="Name" placeholder="My laptop" autoComplete="off" required maxLength={80} />
            <DialogActions action="Create token" />
          </Form>
        </Dialog>
      )}
    </Section>
  );
}
