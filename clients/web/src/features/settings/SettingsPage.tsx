import { useQuery } from '@tanstack/react-query';
import { Link, Redirect } from 'wouter';
import { membersQuery } from '@/features/members/members';
import { PageHeader } from '@/features/shell/PageHeader';
import { OfflineBanner } from '@/ui/states';
import { usePageTitle } from '@/ui/usePageTitle';
import { AgentSettings } from './AgentSettings';
import { MemberSettings } from './MemberSettings';
import { ModelSettings } from './ModelSettings';
import { SECTIONS } from './sections';
import { TokenSettings } from './TokenSettings';

const VIEWS = { members: MemberSettings, model: ModelSettings, agents: AgentSettings, tokens: TokenSettings };

export default function SettingsPage({ section }: { section: string | undefined }) {
  const open = SECTIONS.find(({ name }) => name === section);
  // Settings has no stream to lose, so the polled member list is what notices that the server is away.
  const offline = useQuery(membersQuery).isRefetchError;
  usePageTitle(open?.label ?? 'Settings');
  if (!open) return <Redirect to="/settings/members" replace />;
  const View = VIEWS[open.name];

  return (
    <>
      <PageHeader title="Settings" />
      {offline && <OfflineBanner>Reconnecting… Changes can’t be made until Plenum is back.</OfflineBanner>}
      <div className="relative flex-1 overflow-y-auto [scrollbar-gutter:stable]">
        <div className="mx-auto max-w-3xl px-5 pt-2 pb-16 sm:px-8 sm:pt-6">
          <nav aria-label="Settings" className="flex gap-6 border-b">
            {SECTIONS.map(({ name, label, icon: Icon }) => (
              <Link
                key={name}
                href={`/settings/${name}`}
                aria-current={name === section ? 'page' : undefined}
                className="-mb-px flex items-center gap-2 border-b-2 border-transparent py-3 font-medium whitespace-nowrap text-muted hover:text-ink aria-[current]:border-accent-ink aria-[current]:text-ink"
              >
                <Icon className="max-sm:hidden" />
                {label}
              </Link>
            ))}
          </nav>
          <View />
        </div>
      </div>
    </>
  );
}
