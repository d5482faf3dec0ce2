import { Store } from '@/ui/store';

/** What covers the workspace, if anything. Opening one closes another. */
export const overlay = new Store<'sidebar' | 'palette' | 'new-channel' | null>(null);

export const closeOverlay = () => overlay.set(null);
