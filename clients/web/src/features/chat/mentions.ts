// Finds mentions by the rules of the server's `protocol/src/mention.rs`.

import type { Member } from '@/api/types';

/** Chinese, Japanese and Korean put no space around a name, so their letters never extend one. */
const continuesWord = (character = '') => /[\p{Alphabetic}\p{N}_]/u.test(character) && character < '\u2e80';

/** `text` as plain pieces and the mentions between them. */
export function splitMentions(text: string, members: Member[]) {
  const parts: { text: string; member?: Member }[] = [];
  let done = 0;
  for (let at = text.indexOf('@'); at !== -1; at = text.indexOf('@', at + 1)) {
    if (continuesWord(text[at - 1])) continue;
    const [member] = members
      .filter(({ handle }) => namesAt(text, at + 1, handle))
      .sort((one, other) => other.handle.length - one.handle.length);
    if (!member) continue;
    const end = at + 1 + member.handle.length;
    parts.push({ text: text.slice(done, at) }, { text: text.slice(at, end), member });
    done = end;
  }
  return [...parts, { text: text.slice(done) }];
}

function namesAt(text: string, start: number, handle: string) {
  let end = start + handle.length;
  if (text.slice(start, end).toLowerCase() !== handle) return false;
  while (text[end] === '-') end++;
  return !continuesWord(text[end]);
}

const MOST_SUGGESTIONS = 6;

/** The mention that is being typed just before `caret`, and whom it could name. */
export function suggestMentions(text: string, caret: number, members: Member[]) {
  const start = text.lastIndexOf('@', caret - 1);
  const typed = text.slice(start + 1, caret).toLowerCase();
  if (start === -1 || start >= caret || continuesWord(text[start - 1]) || /\s/.test(typed))
    return { start, members: [] };
  const matching = members.filter(({ handle }) => `-${handle}`.includes(`-${typed}`));
  matching.sort((one, other) => Number(other.handle === typed) - Number(one.handle === typed));
  return { start, members: matching.slice(0, MOST_SUGGESTIONS) };
}
