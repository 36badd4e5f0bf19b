import { expect, test } from 'vitest';
import { KnownSecrets } from '../../lib/policy/masks/known.ts';
import { TESTS_VALUE } from '../../lib/policy/secret-fields.ts';

test('a known value is masked in each spelling that a request gives it', () => {
  const known = new KnownSecrets();
  known.add('a "b" $& c');
  const sent = 'x=a+%22b%22+%24%26+c /a%20%22b%22%20%24%26%20c {"x":"a \\"b\\" $& c"}';
  expect(known.mask(sent, 'secrets')).toBe('x=[masked] /[masked] {"x":"[masked]"}');
});

test('a password that is a word, or a short code, does not show itself by being masked in ordinary text', () => {
  const known = new KnownSecrets();
  known.add('sunshine');
  known.add('123', 'c');
  expect(known.mask('sunshine today /?p=sunshine', 'urls')).toBe('sunshine today /?p=[masked]');
  expect(known.mask('123 items, c=123', 'secrets')).toBe('123 items, c=[masked]');
});

test.each([
  ['input[value^="a"]', true],
  ['[ *|VALUE^=a]', true],
  ['[v\\61lue^=a]', true],
  ['[/**/value^=a]', true],
  ['[*/**/|/**/value^=a]', true],
  ['//input[starts-with(@value, "a")]', true],
  ['input[name="value"]', false],
  ['//form[//*[@id="pay"]]', false],
])('whether the selector %s could spell out a value is %s', (selector, could) => {
  expect(TESTS_VALUE.test(selector)).toBe(could);
});
