import { QueryClient } from '@tanstack/react-query';
import { Failure } from './failure';

/** Holds the session, or null when nobody is signed in. */
export const SESSION_KEY = ['session'];

// The network mode is `always` because a browser with no network still reaches a server on its own machine.
export const queryClient = new QueryClient({
  defaultOptions: {
    queries: {
      networkMode: 'always',
      staleTime: 2000,
      retry: (failures, error) => failures < 2 && Failure.from(error).transient,
      retryDelay: 500,
      // A view that failed because the server was away recovers by itself.
      refetchInterval: ({ state }) => state.error !== null && Failure.from(state.error).transient && 2000,
    },
    mutations: { networkMode: 'always' },
  },
});
