import { useQuery } from '@tanstack/react-query';
import { Redirect, useSearchParams } from 'wouter';
import { api, call } from '@/api/client';
import { Actions, Form, Submit, TextField } from '@/ui/Form';
import { EntryPage } from './EntryPage';
import { enter, sessionQuery, setupQuery } from './session';

/** Only a path on this server may follow a sign-in. */
const OWN_PATH = /^\/[a-z]/;

export function SignInPage() {
  const [search] = useSearchParams();
  const setup = useQuery(setupQuery);
  const session = useQuery(sessionQuery);
  const wanted = search.get('next') ?? '';
  const next = OWN_PATH.test(wanted) ? wanted : '/';
  if (session.data) return <Redirect to={next} replace />;
  if (setup.data?.needed) return <Redirect to="/setup" replace />;

  async function signIn(value: (name: string) => string) {
    const body = { email: value('email'), password: value('password') };
    await enter(await call(api.POST('/v1/session', { body })), next);
  }

  return (
    <EntryPage
      title="Sign in to Plenum"
      footer="New here? Ask an admin for an invitation link. If you forgot your password, whoever runs this server can make you a link to choose another."
    >
      <Form label="Sign in" onSubmit={signIn}>
        <TextField name="email" label="Email" type="email" autoComplete="username" autoFocus required />
        <TextField name="password" label="Password" type="password" autoComplete="current-password" required />
        <Actions>
          <Submit className="w-full">Sign in</Submit>
        </Actions>
      </Form>
    </EntryPage>
  );
}
