import { Monitor, Moon, Sun } from 'lucide-react';
import { readPreference, writePreference } from '@/ui/preferences';
import { Store } from '@/ui/store';

export const THEMES = [
  { name: 'system', label: 'System', icon: Monitor },
  { name: 'light', label: 'Light', icon: Sun },
  { name: 'dark', label: 'Dark', icon: Moon },
] as const;

export const theme = new Store(THEMES.find(({ name }) => name === readPreference('theme')) ?? THEMES[0]);

/** Applies the chosen theme now and whenever it changes. */
export function followTheme() {
  const apply = () => {
    document.documentElement.dataset.theme = theme.get().name;
    writePreference('theme', theme.get().name);
  };
  apply();
  theme.subscribe(apply);
}
