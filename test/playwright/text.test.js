import { expect, test } from 'vitest';
import { parseKeys } from '../../lib/playwright/actions/key-names.ts';
import { onlyPlaceOf } from '../../lib/playwright/text/edit.ts';
import { inFormat } from '../../lib/playwright/text/formats.ts';

test.each([
  ['ctrl+Return', ['Control', 'Enter']],
  ['Cmd + shift + p', ['Meta', 'Shift', 'p']],
  ['Page_Down', ['PageDown']],
  ['Control++', ['Control', '+']],
  ['+', ['+']],
  ['-', ['-']],
  [' ', ['Space']],
  ['f5', ['F5']],
  ['e\u0301', ['é']],
])('%j names the keys %j', (combination, keys) => {
  expect(parseKeys(combination)).toEqual(keys);
});

test.each([
  ['date', '25.12.2026', '2026-12-25'],
  ['date', '2026/1/5', '2026-01-05'],
  ['date', '5/5/2026', '2026-05-05'],
  ['date', '03/04/2026', '03/04/2026'],
  ['time', '12 a.m.', '00:00'],
  ['time', '12:15 PM', '12:15'],
  ['time', '9', '9'],
  ['time', '14:30 PM', '14:30 PM'],
  ['datetime-local', '12/25/2026, 2:30 pm', '2026-12-25T14:30'],
  ['month', '3/2027', '2027-03'],
  ['color', '#A0F', '#aa00ff'],
])('for a %s, %j is entered as %j, and a text with two meanings is left to be refused', (type, text, value) => {
  expect(inFormat(type, text)).toBe(value);
});

test('a piece that overlaps itself is ambiguous, and one inside a masked value is absent', () => {
  expect(() => onlyPlaceOf('aa', 'aaa', 'aaa', null)).toThrow('2 times');
  const [whole, shown] = ['?token=abc123 and abc', '?token=[masked] and abc'];
  expect(onlyPlaceOf('abc', whole, shown, null)).toEqual([18, 21]);
  expect(() => onlyPlaceOf('123', whole, shown, null)).toThrow('does not hold');
});
