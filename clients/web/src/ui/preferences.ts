// Choices kept in this browser. Storage throws when it is blocked or full, and then they are not kept.

type Name = 'theme' | 'last-channel' | 'guide-dismissed';

export function readPreference(name: Name) {
  try {
    return localStorage.getItem(`plenum.${name}`);
  } catch {
    return null;
  }
}

export function writePreference(name: Name, value: string) {
  try {
    localStorage.setItem(`plenum.${name}`, value);
  } catch {
    // The choice still holds until the page closes.
  }
}
