import { useQuery } from '@tanstack/react-query';
import { Redirect } from 'wouter';
import { api, call } from '@/api/client';
import { queryClient } from '@/api/queryClient';
import { Actions, Form, Submit, TextField } from '@/ui/Form';
import { AccountFields, EntryPage, useLinkToken } from './EntryPage';
import { enter, setupQuery } from './session';

export function SetupPage() {
  const token = useLinkToken();
  const setup = useQuery(setupQuery);
  if (setup.data?.needed === false) return <Redirect to="/" replace />;
  if (!token) return <FindTheLink />;

  async function complete(value: (name: string) => string) {
    const account = { name: value('name'), email: value('email'), password: value('password') };
    await enter(await call(api.POST('/v1/setup', { body: { token, workspace: value('workspace'), ...account } })));
    queryClient.setQueryData(setupQuery.queryKey, { needed: false });
  }

  return (
    <EntryPage title="Welcome to Plenum" lead="Name your workspace and make the account that owns it.">
      <Form label="Set up Plenum" onSubmit={complete}>
        <TextField
          name="workspace"
          label="Workspace name"
          placeholder="Acme"
          autoComplete="organization"
          autoFocus
          required
          maxLength={80}
        />
        <AccountFields />
        <Actions>
          <Submit className="w-full">Create workspace</Submit>
        </Actions>
      </Form>
    </EntryPage>
  );
}

function FindTheLink() {
  return (
    <EntryPage
      title="Plenum is waiting to be set up"
      lead="Only whoever started the server can make the first account."
    >
      <p>Open the one-time link that is printed in the server’s terminal. It looks like this:</p>
      <code className="mt-3 block rounded-lg border bg-sunken px-3 py-2 text-[13px] wrap-anywhere">
        {location.origin}/setup#…
      </code>
    </EntryPage>
  );
}
