// Makes the browser ask before it closes or reloads a page that holds the only copy of someone's words.

const holders = new Set<unknown>();

const warn = (event: BeforeUnloadEvent) => event.preventDefault();

export function warnOnLeaving(holder: unknown, holdsWork: boolean) {
  if (holdsWork) holders.add(holder);
  else holders.delete(holder);
  if (holders.size > 0) addEventListener('beforeunload', warn);
  else removeEventListener('beforeunload', warn);
}
