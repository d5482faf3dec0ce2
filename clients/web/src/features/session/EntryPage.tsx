import type { ReactNode } from 'react';
import { useLocationProperty } from 'wouter/use-browser-location';
import { TextField } from '@/ui/Form';
import { Logo } from '@/ui/Logo';
import { usePageTitle } from '@/ui/usePageTitle';

type EntryPageProps = { title: string; lead?: ReactNode; footer?: ReactNode; children?: ReactNode };

/** The frame of the pages that come before the workspace. */
export function EntryPage({ title, lead, footer, children }: EntryPageProps) {
  usePageTitle(title);
  return (
    <main className="flex min-h-dvh flex-col items-center justify-center bg-sunken px-4 py-10">
      <Logo className="size-11" />
      <h1 className="mt-5 max-w-sm text-center text-2xl font-semibold tracking-tight wrap-anywhere">{title}</h1>
      {lead && <p className="mt-2 max-w-sm text-center text-balance text-muted">{lead}</p>}
      {children && <div className="mt-7 w-full max-w-sm rounded-2xl border bg-canvas p-6 shadow-xs">{children}</div>}
      {footer && <p className="mt-6 max-w-sm text-center text-[13px]/5 text-balance text-muted">{footer}</p>}
    </main>
  );
}

/** The token of a one-time link. It follows `#`, so that it reaches no server's log. */
export const useLinkToken = () => useLocationProperty(() => location.hash.slice(1));

export function NewPasswordField({ hint = 'At least 8 characters.' }: { hint?: string }) {
  return (
    <TextField
      name="password"
      label="Password"
      type="password"
      autoComplete="new-password"
      required
      minLength={8}
      hint={hint}
    />
  );
}

export function AccountFields({ passwordHint }: { passwordHint?: string }) {
  return (
    <>
      <TextField name="name" label="Your name" autoComplete="name" required maxLength={80} />
      <TextField name="email" label="Email" type="email" autoComplete="username" required maxLength={254} />
      <NewPasswordField hint={passwordHint} />
    </>
  );
}
