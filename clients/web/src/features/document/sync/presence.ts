// Who is in a document. Presence is written by other people's software, so each value is checked.

import { useEffect, useMemo, useSyncExternalStore } from 'react';
import type { Awareness } from 'y-protocols/awareness';
import { AGENT_COLOR, colorOf, STRANGER_COLOR } from '@/features/members/colors';
import { noticeMember, useMembers } from '@/features/members/members';
import { useSession } from '@/features/session/session';

export type Peer = { id: string; name: string; color: string; agent: boolean };

export function readPeer(user: unknown): Peer {
  const { id, name, color, agent } = Object(user) as Record<string, unknown>;
  const ownColor = typeof color === 'string' && /^#[\da-f]{6}$/i.test(color) ? color : STRANGER_COLOR;
  return {
    id: typeof id === 'string' ? id : '',
    name: typeof name === 'string' && name.trim() ? name.slice(0, 80) : 'Someone',
    color: agent === true ? AGENT_COLOR : ownColor,
    agent: agent === true,
  };
}

/** Everyone present, once each however many windows they have open. */
export function usePeers(awareness: Awareness): Peer[] {
  const subscribe = useMemo(
    () => (listener: () => void) => {
      awareness.on('change', listener);
      return () => awareness.off('change', listener);
    },
    [awareness],
  );
  // A string, so that the many changes that only move a caret render nothing.
  const snapshot = useSyncExternalStore(subscribe, () => {
    const peers = [...awareness.getStates().values()].filter((state) => state?.user).map(({ user }) => readPeer(user));
    return JSON.stringify([...new Map(peers.map((peer) => [peer.id, peer])).values()]);
  });
  const peers = useMemo((): Peer[] => JSON.parse(snapshot), [snapshot]);
  useEffect(() => peers.forEach(({ id }) => noticeMember(id)), [peers]);
  return peers;
}

/** Shows the signed-in person to the others, for as long as the calling view is mounted. */
export function useOwnPresence(awareness: Awareness) {
  const { id, name } = useSession().member;
  const color = colorOf(id, useMembers());
  useEffect(() => {
    awareness.setLocalState({ ...awareness.getLocalState(), user: { id, name, color } });
    return () => awareness.setLocalState(awareness.getLocalState() && {});
  }, [awareness, id, name, color]);
}
