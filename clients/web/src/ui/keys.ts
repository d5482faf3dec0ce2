const APPLE = /Mac|iPhone|iPad/.test(navigator.userAgent);

/** How this platform writes Ctrl or Command with `key`. */
export const shortcut = (key: string) => (APPLE ? `⌘${key}` : `Ctrl ${key}`);

export const hasCommandKey = (event: KeyboardEvent) => (APPLE ? event.metaKey : event.ctrlKey);

/** Safari ends a composition before the Enter that confirms it, and marks that key only by its code. */
export const isComposing = (event: KeyboardEvent) => event.isComposing || event.keyCode === 229;
