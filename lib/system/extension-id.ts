import { createHash } from 'node:crypto';

/** An extension's id is the first 128 bits of its key's SHA-256, in hexadecimal written with the letters a to p. */
export function extensionIdOf(key: string): string {
  const hex = createHash('sha256').update(key, 'base64').digest('hex').slice(0, 32);
  return hex.replace(/./g, (digit) => String.fromCharCode(97 + Number.parseInt(digit, 16)));
}
