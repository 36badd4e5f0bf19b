import { expect, test } from 'vitest';
import { formatJson } from '../../lib/cli/print.ts';

test('printed JSON holds no raw control character, and parses to the same value', () => {
  const value = { 'title\u202e': ['a\u009b2J\u202e\u2028\x7f\n\\\u009b', '請求書'] };
  expect(formatJson(value)).not.toMatch(/[\x7f-\x9f\u202e\u2028]/);
  expect(JSON.parse(formatJson(value))).toEqual(value);
});
