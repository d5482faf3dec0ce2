import { queryOptions, useQuery } from '@tanstack/react-query';
import { allPages, api, call } from '@/api/client';
import { queryClient } from '@/api/queryClient';
import type { Channel, Document } from '@/api/types';

const documentsQuery = (channel: string) =>
  queryOptions({
    queryKey: ['documents', channel],
    queryFn: () =>
      allPages((query) => call(api.GET('/v1/channels/{channel}/documents', { params: { path: { channel }, query } }))),
    // The channel's events keep it up to date.
    staleTime: Infinity,
  });

/** A channel's documents, newest first. */
export const useDocuments = (channel: Channel) => useQuery(documentsQuery(channel.id));

export async function refreshDocuments(channel: string) {
  const { queryKey } = documentsQuery(channel);
  // A first load that is under way may have been answered before the change that this is for.
  await queryClient.cancelQueries({ queryKey });
  await queryClient.invalidateQueries({ queryKey });
}

/** Puts a new or renamed document in its channel's list. */
export function rememberDocument(document: Document) {
  const { queryKey } = documentsQuery(document.channel);
  const loading = queryClient.isFetching({ queryKey }) > 0;
  queryClient.setQueryData(queryKey, (documents) => {
    if (!documents) return undefined;
    const known = documents.some(({ id }) => id === document.id);
    return known ? documents.map((each) => (each.id === document.id ? document : each)) : [document, ...documents];
  });
  if (loading) void refreshDocuments(document.channel);
}
