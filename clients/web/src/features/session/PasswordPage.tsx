import { api, call } from '@/api/client';
import { Actions, Form, Submit } from '@/ui/Form';
import { EntryPage, NewPasswordField, useLinkToken } from './EntryPage';
import { enter } from './session';

export function PasswordPage() {
  const token = useLinkToken();
  if (!token) {
    return <EntryPage title="This link is incomplete" lead="Copy all of it, or ask for a new one." />;
  }

  async function choose(value: (name: string) => string) {
    await enter(await call(api.POST('/v1/session/password', { body: { token, password: value('password') } })));
  }

  return (
    <EntryPage title="Choose a password" lead="You will sign in with it from now on.">
      <Form label="Set up your sign-in" onSubmit={choose}>
        <NewPasswordField />
        <Actions>
          <Submit className="w-full">Save and sign in</Submit>
        </Actions>
      </Form>
    </EntryPage>
  );
}
