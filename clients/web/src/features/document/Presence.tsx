import type { Awareness } from 'y-protocols/awareness';
import { Avatar } from '@/ui/Avatar';
import { type Peer, useOwnPresence, usePeers } from './sync/presence';

const MOST_SHOWN = 4;

const describe = ({ name, agent }: Peer) => (agent ? `${name} (agent)` : name);

export function Presence({ awareness }: { awareness: Awareness }) {
  useOwnPresence(awareness);
  const peers = usePeers(awareness);
  const rest = peers.slice(MOST_SHOWN);
  return (
    <ul aria-label="Who is here" className="flex shrink-0 items-center gap-1">
      {peers.slice(0, MOST_SHOWN).map((peer) => (
        <li key={peer.id} aria-label={describe(peer)} title={describe(peer)} className="animate-appear">
          <Avatar name={peer.name} color={peer.color} agent={peer.agent} size="medium" />
        </li>
      ))}
      {rest.length > 0 && (
        <li title={rest.map(describe).join(', ')} className="px-1 text-xs font-medium text-muted">
          +{rest.length}
        </li>
      )}
    </ul>
  );
}
