import { queryOptions, useQuery } from '@tanstack/react-query';
import { allPages, api, call } from '@/api/client';
import { queryClient } from '@/api/queryClient';
import type { Member } from '@/api/types';

const NOBODY: Member[] = [];

/** Everyone who has ever been a member, in the order that they joined. */
export const membersQuery = queryOptions({
  queryKey: ['members'],
  queryFn: () => allPages((query) => call(api.GET('/v1/members', { params: { query } }))),
});

/** The workspace's shell keeps the list fresh, so the many rows that read it never fetch. */
export function useMembers() {
  return useQuery({ ...membersQuery, enabled: false }).data ?? NOBODY;
}

export const useCurrentMembers = () => useMembers().filter((member) => !member.removed);

export const useMember = (id: string) => useMembers().find((member) => member.id === id);

export const refreshMembers = () => queryClient.invalidateQueries({ queryKey: membersQuery.queryKey });

const lookedUp = new Set<string>();

/** Members have no live events, so an id that the list lacks is the sign that someone joined. */
export function noticeMember(id: string) {
  const members = queryClient.getQueryData(membersQuery.queryKey);
  if (!members || lookedUp.has(id) || members.some((member) => member.id === id)) return;
  lookedUp.add(id);
  void refreshMembers();
}
