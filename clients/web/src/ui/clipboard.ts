/** Copies text, also on plain http, where browsers have no `navigator.clipboard`. Returns whether it worked. */
export async function copyText(text: string) {
  try {
    await navigator.clipboard.writeText(text);
    return true;
  } catch {
    const fill = (event: ClipboardEvent) => {
      event.clipboardData?.setData('text/plain', text);
      event.preventDefault();
      event.stopPropagation();
    };
    document.addEventListener('copy', fill, true);
    const copied = document.execCommand('copy');
    document.removeEventListener('copy', fill, true);
    return copied;
  }
}
