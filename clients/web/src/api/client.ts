// The typed client. Every request to the API goes through `call`.

import createClient from 'openapi-fetch';
import { Failure } from './failure';
import { queryClient, SESSION_KEY } from './queryClient';
import type { paths } from './schema.generated';

export const api = createClient<paths>();

/** The result of a request, or a thrown `Failure`. A 401 also marks the session as ended. */
export async function call<T>(request: Promise<{ data?: T; error?: unknown; response: Response }>): Promise<T> {
  const { data, error, response } = await request.catch(() => {
    throw Failure.unreachable();
  });
  if (response.ok && data !== undefined) return data;
  if (response.status === 401) queryClient.setQueryData(SESSION_KEY, null);
  throw Failure.fromReply(response.status, error);
}

export const LARGEST_PAGE = 200;

type Page<T> = { items: T[]; next_cursor: string | null };

/** Every item of a paged list. */
export async function allPages<T>(page: (query: { cursor?: string; limit: number }) => Promise<Page<T>>) {
  const items: T[] = [];
  let cursor: string | undefined;
  do {
    const next = await page({ cursor, limit: LARGEST_PAGE });
    items.push(...next.items);
    cursor = next.next_cursor ?? undefined;
  } while (cursor);
  return items;
}

/** A new `Idempotency-Key`. `crypto.randomUUID` is missing on plain http. */
export function operationId() {
  return Array.from(crypto.getRandomValues(new Uint8Array(16)), (byte) => byte.toString(16).padStart(2, '0')).join('');
}
