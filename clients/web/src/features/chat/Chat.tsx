import { useMutation } from '@tanstack/react-query';
import { ArrowDown } from 'lucide-react';
import { useEffect, useRef, useState } from 'react';
import type { Channel, Document } from '@/api/types';
import { ChannelIntro } from '@/features/channel/ChannelIntro';
import { Button } from '@/ui/Button';
import { Failed, Loading, OfflineBanner } from '@/ui/states';
import { useStore } from '@/ui/store';
import { notifyFailure } from '@/ui/toasts';
import { Composer } from './Composer';
import { MessageList } from './MessageList';
import { roomOf } from './room';

/** How close to either end of the list, in pixels, counts as being there. */
const NEAR = 300;

export function Chat({ channel, document }: { channel: Channel; document: Document | undefined }) {
  const room = roomOf(channel.id);
  const history = useStore(room.history);
  const offline = useStore(room.offline);
  const earlier = useMutation({ mutationFn: () => room.loadEarlier(), onError: notifyFailure });
  const scroller = useRef<HTMLDivElement>(null);
  const [scrolledBack, setScrolledBack] = useState(false);
  const hasEarlier = history.phase === 'loaded' && history.earlier !== null;

  useEffect(() => room.follow(), [room]);

  const showLatest = () => scroller.current?.scrollTo({ top: 0 });

  function followScroll({ scrollTop, scrollHeight, clientHeight }: HTMLElement) {
    setScrolledBack(-scrollTop > NEAR);
    const nearStart = scrollHeight - clientHeight + scrollTop < NEAR;
    if (nearStart && hasEarlier && !earlier.isPending && !earlier.isError) earlier.mutate();
  }

  return (
    <>
      {offline && <OfflineBanner>Reconnecting… New messages will appear once Plenum is back.</OfflineBanner>}
      <div className="relative flex min-h-0 flex-1 flex-col">
        {/* A reversed column scrolls from its end, so it stays at the latest message as rows arrive and grow. */}
        <div
          ref={scroller}
          className="relative flex flex-1 flex-col-reverse overflow-y-auto"
          onScroll={(event) => followScroll(event.currentTarget)}
        >
          <div className="mx-auto w-full max-w-4xl pb-4">
            {history.phase === 'loading' && <Loading what="messages" />}
            {history.phase === 'failed' && (
              <Failed what="the messages" error={history.error} onRetry={() => room.loadLatest()} />
            )}
            {history.phase === 'loaded' && !hasEarlier && <ChannelIntro channel={channel} />}
            {hasEarlier && (
              <div className="flex justify-center pt-4">
                <Button size="small" busy={earlier.isPending} onClick={() => earlier.mutate()}>
                  Show earlier messages
                </Button>
              </div>
            )}
            <MessageList room={room} />
          </div>
        </div>
        {scrolledBack && (
          <Button size="small" icon={ArrowDown} className="absolute bottom-3 self-center" onClick={showLatest}>
            Jump to latest
          </Button>
        )}
      </div>
      <Composer room={room} channel={channel} document={document} onSent={showLatest} />
    </>
  );
}
