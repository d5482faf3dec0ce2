import { useQuery } from '@tanstack/react-query';
import { useState } from 'react';
import { Redirect, Route, Switch } from 'wouter';
import { JoinPage } from '@/features/session/JoinPage';
import { PasswordPage } from '@/features/session/PasswordPage';
import { SessionContext, sessionQuery } from '@/features/session/session';
import { SetupPage } from '@/features/session/SetupPage';
import { SignInPage } from '@/features/session/SignInPage';
import { Boundary } from '@/ui/Boundary';
import { Loaded } from '@/ui/states';
import { Toasts } from '@/ui/toasts';
import { Workspace } from './Workspace';

export function App() {
  return (
    <Boundary what="Plenum">
      <Switch>
        <Route path="/setup" component={SetupPage} />
        <Route path="/sign-in" component={SignInPage} />
        <Route path="/join" component={JoinPage} />
        <Route path="/password" component={PasswordPage} />
        <Route component={SignedIn} />
      </Switch>
      <Toasts />
    </Boundary>
  );
}

function SignedIn() {
  return (
    <div className="flex h-dvh overflow-hidden">
      <Loaded what="Plenum" query={useQuery(sessionQuery)}>
        {(session) =>
          session ? (
            <SessionContext value={session}>
              <Workspace />
            </SessionContext>
          ) : (
            <ToSignIn />
          )
        }
      </Loaded>
    </div>
  );
}

function ToSignIn() {
  const [from] = useState(location.pathname);
  return <Redirect to={from === '/' ? '/sign-in' : `/sign-in?next=${encodeURIComponent(from)}`} replace />;
}
