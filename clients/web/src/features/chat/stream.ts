// A channel's event stream. It resumes after any break from the last event seen, so none is missed.

import type { ChannelEvent } from '@/api/types';

/** A browser allows six connections to a server on HTTP/1.1, so a hidden tab gives its stream back. */
const HIDDEN_MILLISECONDS = 15_000;

type Listener = { onEvent: (event: ChannelEvent) => void; onBreak: () => void };

/** Follows a channel from now, until the returned function is called. */
export function followEvents(channel: string, { onEvent, onBreak }: Listener) {
  let source: EventSource | undefined;
  let after = '';
  let failures = 0;
  let retry: number | undefined;
  let release: number | undefined;

  function connect() {
    disconnect();
    source = new EventSource(`/v1/channels/${channel}/events${after && `?after=${after}`}`);
    source.addEventListener('message', ({ data, lastEventId }) => {
      failures = 0;
      after = lastEventId || after;
      onEvent(JSON.parse(data));
    });
    // EventSource's own retry is slow, and ends for good at the first reply that is not 200.
    source.addEventListener('error', () => {
      disconnect();
      retry = window.setTimeout(connect, Math.min(250 * 2 ** failures++, 1000) * (0.75 + Math.random() / 2));
      onBreak();
    });
  }

  function disconnect() {
    clearTimeout(retry);
    source?.close();
    source = undefined;
  }

  function followVisibility() {
    clearTimeout(release);
    if (document.hidden) release = window.setTimeout(disconnect, HIDDEN_MILLISECONDS);
    else if (!source) connect();
  }

  connect();
  followVisibility();
  document.addEventListener('visibilitychange', followVisibility);
  return () => {
    document.removeEventListener('visibilitychange', followVisibility);
    clearTimeout(release);
    disconnect();
  };
}
