/** The inputs whose value has one format, whatever the person's language shows. */

const FORMATS: Record<string, string> = {
  date: 'a date as YYYY-MM-DD, like 2030-01-31',
  time: 'a time as HH:MM, like 14:30',
  'datetime-local': 'a date and a time as YYYY-MM-DDTHH:MM, like 2030-01-31T14:30',
  month: 'a month as YYYY-MM, like 2030-01',
  week: 'a week as YYYY-Www, like 2030-W05',
  color: 'a colour as #rrggbb, like #336699',
};

export function formatOf(type: string): string {
  return FORMATS[type] ?? 'a number';
}

/** Rewrites text that can mean only one value. Any other, such as 03/04/2030, stays as it is, for the input to refuse. */
export function inFormat(type: string, given: string): string {
  const text = given.trim();
  if (type === 'date') return dateOf(text);
  if (type === 'time') return timeOf(text);
  if (type === 'month') return text.replace(/^(\d{1,2})[/.-](\d{4})$/, (_, month, year) => `${year}-${two(month)}`);
  if (type === 'color') return text.toLowerCase().replace(/^#(\w)(\w)(\w)$/, '#$1$1$2$2$3$3');
  const [, date, time] = (type === 'datetime-local' && /^(\S+?),?[T\s]+(.+)$/.exec(text)) || [];
  return date && time ? `${dateOf(date)}T${timeOf(time)}` : text;
}

function dateOf(text: string): string {
  const yearFirst = /^(\d{4})[/.-](\d{1,2})[/.-](\d{1,2})$/.exec(text);
  if (yearFirst) return `${yearFirst[1]}-${two(yearFirst[2])}-${two(yearFirst[3])}`;
  const [, one, other, year] = /^(\d{1,2})[/.-](\d{1,2})[/.-](\d{4})$/.exec(text) ?? [];
  const [month, day] = [Number(one), Number(other)].sort((a, b) => a - b) as [number, number];
  return year && (day > 12 || day === month) ? `${year}-${two(month)}-${two(day)}` : text;
}

function timeOf(text: string): string {
  const [, hour, rest = ':00', half] = /^(\d{1,2})(:\d\d(?::\d\d)?)?\s*(?:([ap])\.?m\.?)?$/i.exec(text) ?? [];
  if (!hour || (half ? Number(hour) > 12 : !text.includes(':'))) return text;
  return `${two(half ? (Number(hour) % 12) + (half.toLowerCase() === 'p' ? 12 : 0) : hour)}${rest}`;
}

function two(number: number | string | undefined): string {
  return String(number).padStart(2, '0');
}
