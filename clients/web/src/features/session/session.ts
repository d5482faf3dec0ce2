import { queryOptions } from '@tanstack/react-query';
import { createContext, use } from 'react';
import { navigate } from 'wouter/use-browser-location';
import { api, call } from '@/api/client';
import { Failure } from '@/api/failure';
import { queryClient, SESSION_KEY } from '@/api/queryClient';
import type { Session } from '@/api/types';

/** Whose data this page holds, which outlasts their session so that they can sign in and go on. */
let pageOwner: string | undefined;

/** Whether this page may be used for `session`. One that holds someone else's data must load afresh. */
function claimPage(session: Session) {
  pageOwner ??= session.member.id;
  return pageOwner === session.member.id;
}

export const sessionQuery = queryOptions({
  queryKey: SESSION_KEY,
  async queryFn() {
    try {
      const session = await call(api.GET('/v1/session'));
      if (claimPage(session)) return session;
      location.reload();
      return null;
    } catch (error) {
      if (Failure.from(error).code === 'unauthenticated') return null;
      throw error;
    }
  },
});

export const setupQuery = queryOptions({ queryKey: ['setup'], queryFn: () => call(api.GET('/v1/setup')) });

export const SessionContext = createContext<Session | null>(null);

export function useSession() {
  const session = use(SessionContext);
  if (!session) throw new Error('useSession is only for views inside the workspace.');
  return session;
}

export const useIsAdmin = () => useSession().member.role !== 'member';

/** Goes into the workspace with a session that the server has just started. */
export async function enter(session: Session, path = '/') {
  if (!claimPage(session)) return location.replace(path);
  await queryClient.cancelQueries({ queryKey: SESSION_KEY });
  queryClient.setQueryData(sessionQuery.queryKey, session);
  navigate(path, { replace: true });
}

export async function signOut() {
  await call(api.DELETE('/v1/session'));
  // A fresh page keeps nothing of the workspace in memory.
  location.assign('/sign-in');
}
