const time = new Intl.DateTimeFormat(undefined, { timeStyle: 'short' });
const date = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium' });
const moment = new Intl.DateTimeFormat(undefined, { dateStyle: 'full', timeStyle: 'short' });

export const formatTime = (at: string) => time.format(new Date(at));
export const formatDate = (at: string) => date.format(new Date(at));
export const formatMoment = (at: string) => moment.format(new Date(at));

export function sameDay(one: string | Date, other: string | Date) {
  return new Date(one).toDateString() === new Date(other).toDateString();
}

export function formatDay(at: string) {
  const day = new Date();
  if (sameDay(at, day)) return 'Today';
  day.setDate(day.getDate() - 1);
  return sameDay(at, day) ? 'Yesterday' : formatDate(at);
}
