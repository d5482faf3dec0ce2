import { useQuery } from '@tanstack/react-query';
import { Link } from 'wouter';
import { api, call } from '@/api/client';
import { Failure } from '@/api/failure';
import { Detail } from '@/ui/Detail';
import { Actions, Form, Submit } from '@/ui/Form';
import { Loaded } from '@/ui/states';
import { AccountFields, EntryPage, useLinkToken } from './EntryPage';
import { enter } from './session';

const signInInstead = (
  <>
    Already a member?{' '}
    <Link href="/sign-in" className="link">
      Sign in
    </Link>
  </>
);

export function JoinPage() {
  const token = useLinkToken();
  const preview = useQuery({
    queryKey: ['invitation-preview', token],
    queryFn: () => call(api.POST('/v1/join/preview', { body: { token } })),
    enabled: token !== '',
    staleTime: Infinity,
    refetchOnWindowFocus: false,
  });

  if (!token || (preview.error && !Failure.from(preview.error).transient)) {
    const why = preview.error?.message ?? 'The link is incomplete. Copy all of it, or ask for a new one.';
    return <EntryPage title="This invitation can’t be used" lead={<Detail text={why} />} footer={signInInstead} />;
  }

  async function join(value: (name: string) => string) {
    const body = { token, name: value('name'), email: value('email'), password: value('password') };
    await enter(await call(api.POST('/v1/join', { body })));
  }

  return (
    <EntryPage
      title={`Join ${preview.data?.workspace ?? 'a workspace'}`}
      lead={preview.data && `${preview.data.invited_by} invited you to work together in Plenum.`}
      footer={signInInstead}
    >
      <Loaded what="the invitation" query={preview}>
        {() => (
          <Form label="Accept the invitation" onSubmit={join}>
            <AccountFields passwordHint="At least 8 characters. If you have an account here, use its password." />
            <Actions>
              <Submit className="w-full">Join workspace</Submit>
            </Actions>
          </Form>
        )}
      </Loaded>
    </EntryPage>
  );
}
