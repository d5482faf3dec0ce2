// Where in the workspace the address bar points.

import { useQuery } from '@tanstack/react-query';
import { useRoute } from 'wouter';
import type { Channel } from '@/api/types';
import { channelsQuery } from './channels';

/** One route for a channel with or without a document, so that the chat stays mounted as documents open. */
export const CHANNEL_ROUTE = /^\/c\/(?<channel>[^/]+)(?:\/d\/(?<document>[^/]+))?\/?$/;

export const channelPath = (channel: Channel) => `/c/${encodeURIComponent(channel.name)}`;
export const documentPath = (channel: Channel, document: string) => `${channelPath(channel)}/d/${document}`;

export function usePlace() {
  const [, params] = useRoute<{ channel?: string; document?: string }>(CHANNEL_ROUTE);
  const channels = useQuery(channelsQuery).data;
  return { channel: channels?.find(({ name }) => name === params?.channel), documentId: params?.document };
}
