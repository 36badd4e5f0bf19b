import { execFileSync } from 'node:child_process';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { bridgeArgumentsOf } from '../../lib/grants/ssh-command.ts';

const SEEDED = { seed: 5, numRuns: 400 };
const awkward = fc.constantFrom(...'\'"\\ \t\n$`;&|<>()*#~a');

test.each([
  'browser-bridge',
  'exec browser-bridge',
  '~/.local/bin/browser-bridge',
  '"$HOME"/bin/browser-bridge',
  "'/opt/my tools/browser-bridge'",
  'arc-playwright-bridge',
])('the program may be named as %s', (program) => {
  expect(bridgeArgumentsOf(`${program} mcp 'Profile 4' -`)).toEqual(['mcp', 'Profile 4', '-']);
});

test.each([
  '',
  'sh -c browser-bridge',
  'not-browser-bridge profiles',
  'BRIDGE_HOME=/tmp browser-bridge profiles',
  'browser-bridge profiles; id',
  'browser-bridge profiles\nid',
  'browser-bridge profiles > out',
  'browser-bridge mcp `id`',
  'browser-bridge mcp "$(id)"',
  "browser-bridge mcp 'open",
])('%j is refused', (line) => {
  expect(() => bridgeArgumentsOf(line)).toThrow(expect.objectContaining({ code: 'not_permitted' }));
});

test('any arguments come back whole, in each way of quoting them', () => {
  const quoting = fc.constantFrom(
    (word) => `'${word.replaceAll("'", "'\\''")}'`,
    (word) => `"${word.replace(/["\\$`]/g, '\\$&')}"`,
  );
  const word = fc.oneof(fc.string({ unit: awkward }), fc.string({ unit: 'grapheme' }));
  const property = fc.property(fc.array(word), quoting, (words, quote) => {
    expect(bridgeArgumentsOf(['browser-bridge', ...words.map(quote)].join(' '))).toEqual(words);
  });
  fc.assert(property, SEEDED);
});

test('a line that is accepted is split as sh splits it', () => {
  const line = fc.string({ unit: fc.constantFrom(...'\'\'""\\  ab') });
  const property = fc.property(line, (text) => {
    let words;
    try {
      words = bridgeArgumentsOf(`browser-bridge first ${text}`);
    } catch (error) {
      if (error.code !== 'not_permitted') throw error;
      fc.pre(false);
    }
    expect(`${words.join('|')}|`).toBe(execFileSync('sh', ['-c', `printf '%s|' first ${text}`]).toString());
  });
  fc.assert(property, { ...SEEDED, numRuns: 100 });
});

test('a command of 64 KiB is read, and a longer one is refused', () => {
  const line = 'browser-bridge '.padEnd(65_536, 'a');
  expect(bridgeArgumentsOf(line)).toHaveLength(1);
  expect(() => bridgeArgumentsOf(`${line}a`)).toThrow(/limit of 64 KiB/);
});
