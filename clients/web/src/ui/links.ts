const SAFE_PROTOCOLS = ['http:', 'https:', 'mailto:', 'tel:'];

/** Whether an address that someone else wrote may be followed. A relative one may. */
export function isSafeLink(href: unknown): href is string {
  try {
    return typeof href === 'string' && SAFE_PROTOCOLS.includes(new URL(href, 'http://plenum.invalid').protocol);
  } catch {
    return false;
  }
}

export const OUTSIDE_LINK = { target: '_blank', rel: 'noopener noreferrer nofollow' };
