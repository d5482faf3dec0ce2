import type { Member } from '@/api/types';

// Each carries white text at 4.5:1 or better.
export const AGENT_COLOR = '#7c4ddb';
export const STRANGER_COLOR = '#64748b';
const PEOPLE_COLORS = ['#0f7f78', '#c2500f', '#2469d6', '#c42f77', '#47801c', '#9a6a08', '#0e7699', '#c93a3a'];

/** Colours go round in the order that people joined, so that a small team shares none. */
export function colorOf(id: string, members: Member[]) {
  if (members.some((member) => member.id === id && member.kind === 'agent')) return AGENT_COLOR;
  const place = members.filter((member) => member.kind === 'human').findIndex((member) => member.id === id);
  return PEOPLE_COLORS[place % PEOPLE_COLORS.length] ?? STRANGER_COLOR;
}
