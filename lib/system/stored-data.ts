import { randomUUID } from 'node:crypto';
import {
  closeSync,
  fchownSync,
  fsyncSync,
  mkdirSync,
  openSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { dirname } from 'node:path';
import { BridgeError, hasCode, messageOf } from '../protocol/errors.ts';
import { decodeText } from './text-file.ts';

/** One level at a time: Node's recursive mkdir spins for ever where a disk answers ENOENT, as /proc does. */
export function makePrivateFolder(folder: string): string {
  const isThere = () => statSync(folder, { throwIfNoEntry: false })?.isDirectory();
  if (isThere()) return folder;
  if (dirname(folder) !== folder) makePrivateFolder(dirname(folder));
  try {
    mkdirSync(folder, { mode: 0o700 });
  } catch (error) {
    // Another process may have made it meanwhile.
    if (!isThere()) throw error;
  }
  return folder;
}

/** A reader sees the old content or the new, never a part, even after a crash. */
export function writeAtomically(
  file: string,
  content: string | Uint8Array,
  mode = 0o600,
  owner?: { uid: number; gid: number },
): void {
  makePrivateFolder(dirname(file));
  const draft = `${file}.${randomUUID()}.tmp`;
  try {
    const descriptor = openSync(draft, 'wx', mode);
    try {
      if (owner) fchownSync(descriptor, owner.uid, owner.gid);
      writeFileSync(descriptor, content);
      fsyncSync(descriptor);
    } finally {
      closeSync(descriptor);
    }
    renameSync(draft, file);
  } finally {
    rmSync(draft, { force: true });
  }
}

/** Every JSON file that the bridge stores names its format, so that a later release can migrate it. */
export function writeStoredJson<T extends { format: number }>(file: string, value: T): void {
  writeAtomically(file, `${JSON.stringify(value, null, 2)}\n`);
}

/** Gives undefined for a file that does not exist. */
export function readStoredJson<T>(file: string, schema: { parse(value: unknown): T }): T | undefined {
  try {
    return schema.parse(JSON.parse(decodeText(readFileSync(file))));
  } catch (error) {
    if (hasCode(error, 'ENOENT')) return undefined;
    throw new BridgeError(
      'bad_settings',
      `${file} cannot be read: ${describeProblem(error)}`,
      'Correct the file or move it away. If a later release wrote it, upgrade browser-bridge.',
      { cause: error },
    );
  }
}

/** One line for a schema's complaint, which names the fields, or for any other error. */
export function describeProblem(error: unknown): string {
  if (!(error instanceof Error && 'issues' in error)) return messageOf(error);
  const issues = error.issues as { path: PropertyKey[]; message: string }[];
  return issues.map(({ path, message }) => (path.length ? `${path.join('.')}: ${message}` : message)).join('; ');
}
