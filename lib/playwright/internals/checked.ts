import { BridgeError } from '../../protocol/errors.ts';

/**
 * Only this folder uses Playwright's private parts. They have no types, and any release may move them. So each is
 * reached through `checked`, which throws if it is missing, and test/playwright/internals.test.js holds what it does.
 */

type Kinds<T> = Record<keyof T, 'function' | 'object' | 'number' | 'string'>;

/** The type makes a caller list every member that it can then use. */
export function checked<T>(name: string, owner: unknown, members: Kinds<T>): T {
  for (const [member, kind] of Object.entries(members)) {
    const value = Reflect.get(Object(owner), member);
    if (value === null || typeof value !== kind) throw playwrightDiffers(`it has no ${name}.${member}`);
  }
  return owner as T;
}

export function playwrightDiffers(how: string): BridgeError {
  return new BridgeError(
    'version_mismatch',
    `The installed Playwright is not the one that the bridge was made for: ${how}. Pages cannot be shown safely.`,
    "Ask the person to run ./install.sh in browser-bridge's folder, which puts the right one back.",
  );
}
