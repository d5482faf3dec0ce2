import { useQuery } from '@tanstack/react-query';
import { Hash } from 'lucide-react';
import { lazy, useEffect } from 'react';
import { Link, Redirect } from 'wouter';
import type { Channel } from '@/api/types';
import { Chat } from '@/features/chat/Chat';
import { DocumentsMenu } from '@/features/document/DocumentsMenu';
import { useDocuments } from '@/features/document/documents';
import { PageHeader } from '@/features/shell/PageHeader';
import { Boundary } from '@/ui/Boundary';
import { classes } from '@/ui/classes';
import { readPreference, writePreference } from '@/ui/preferences';
import { Empty, Loaded } from '@/ui/states';
import { usePageTitle } from '@/ui/usePageTitle';
import { channelsQuery } from './channels';
import { channelPath, usePlace } from './place';

const DocumentPane = lazy(() => import('@/features/document/DocumentPane'));

export function ChannelPage() {
  const { channel, documentId } = usePlace();
  if (!channel) return <NotFoundPage />;
  return <OpenChannel key={channel.id} channel={channel} documentId={documentId} />;
}

function OpenChannel({ channel, documentId }: { channel: Channel; documentId: string | undefined }) {
  const document = useDocuments(channel).data?.find(({ id }) => id === documentId);
  usePageTitle(document?.title ?? `#${channel.name}`);
  useEffect(() => writePreference('last-channel', channel.id), [channel.id]);

  return (
    <div className="flex min-h-0 flex-1">
      <section
        aria-label="Chat"
        className={classes(
          'min-w-0 flex-col',
          documentId ? 'hidden w-[38%] max-w-xl min-w-84 shrink-0 border-r lg:flex' : 'flex flex-1',
        )}
      >
        <PageHeader icon={Hash} title={channel.name}>
          <DocumentsMenu channel={channel} />
        </PageHeader>
        <Chat channel={channel} document={document} />
      </section>
      {documentId && (
        <section aria-label="Document pane" className="flex min-w-0 flex-1 flex-col">
          <Boundary key={documentId} what="the document">
            <DocumentPane channel={channel} id={documentId} />
          </Boundary>
        </section>
      )}
    </div>
  );
}

/** Goes to the channel that was open last. */
export function HomePage() {
  const channels = useQuery(channelsQuery).data ?? [];
  const last = readPreference('last-channel');
  const home = channels.find(({ id }) => id === last) ?? channels.find(({ name }) => name === 'general') ?? channels[0];
  return home ? <Redirect to={channelPath(home)} replace /> : <NotFoundPage />;
}

export function NotFoundPage() {
  const home = (
    <Link href="/" className="link">
      Back to the workspace
    </Link>
  );
  return (
    <>
      <PageHeader title="Plenum" />
      <Loaded what="the channels" query={useQuery(channelsQuery)}>
        {() => (
          <Empty icon={Hash} title="There is nothing at this address" action={home}>
            Check the link, or choose a channel from the sidebar.
          </Empty>
        )}
      </Loaded>
    </>
  );
}
