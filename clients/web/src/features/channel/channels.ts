import { queryOptions } from '@tanstack/react-query';
import { allPages, api, call } from '@/api/client';

export const channelsQuery = queryOptions({
  queryKey: ['channels'],
  queryFn: () => allPages((query) => call(api.GET('/v1/channels', { params: { query } }))),
  select: (channels) => channels.toSorted((one, other) => one.name.localeCompare(other.name)),
});
