import { useQuery } from '@tanstack/react-query';
import { lazy, useEffect } from 'react';
import { Route, Switch, useLocation } from 'wouter';
import { ChannelPage, HomePage, NotFoundPage } from '@/features/channel/ChannelPage';
import { channelsQuery } from '@/features/channel/channels';
import { CreateChannelDialog } from '@/features/channel/CreateChannelDialog';
import { CHANNEL_ROUTE } from '@/features/channel/place';
import { membersQuery } from '@/features/members/members';
import { Boundary } from '@/ui/Boundary';
import { Modal, ModalTitle } from '@/ui/Dialog';
import { hasCommandKey } from '@/ui/keys';
import { useStore } from '@/ui/store';
import { closeOverlay, overlay } from './overlay';
import { Palette } from './Palette';
import { Sidebar } from './Sidebar';

const SettingsPage = lazy(() => import('@/features/settings/SettingsPage'));

/** Members and channels have no live events. */
const POLL_MILLISECONDS = 15_000;

export function Workspace() {
  useQuery({ ...membersQuery, refetchInterval: POLL_MILLISECONDS });
  useQuery({ ...channelsQuery, refetchInterval: POLL_MILLISECONDS });

  return (
    <>
      <div className="hidden w-60 shrink-0 border-r md:block">
        <Sidebar />
      </div>
      <main className="flex min-w-0 flex-1 flex-col">
        <Switch>
          <Route path="/" component={HomePage} />
          <Route path={CHANNEL_ROUTE} component={ChannelPage} />
          <Route path="/settings/:section?">
            {({ section }) => (
              <Boundary what="Settings">
                <SettingsPage section={section} />
              </Boundary>
            )}
          </Route>
          <Route component={NotFoundPage} />
        </Switch>
      </main>
      <Overlay />
    </>
  );
}

function Overlay() {
  const open = useStore(overlay);
  const [path] = useLocation();

  useEffect(() => {
    if (overlay.get() === 'sidebar') closeOverlay();
  }, [path]);

  useEffect(() => {
    const togglePalette = (event: KeyboardEvent) => {
      if (event.key !== 'k' || !hasCommandKey(event)) return;
      event.preventDefault();
      overlay.update((current) => (current === 'palette' ? null : 'palette'));
    };
    addEventListener('keydown', togglePalette);
    return () => removeEventListener('keydown', togglePalette);
  }, []);

  switch (open) {
    case 'palette':
      return <Palette />;
    case 'new-channel':
      return <CreateChannelDialog onClose={closeOverlay} />;
    case 'sidebar':
      return (
        <Modal onClose={closeOverlay} className="fixed inset-y-0 left-0 z-50 w-72 animate-appear border-r outline-none">
          <ModalTitle className="sr-only">Sidebar</ModalTitle>
          <Sidebar />
        </Modal>
      );
    case null:
      return null;
  }
}
