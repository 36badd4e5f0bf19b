import { existsSync, readFileSync, realpathSync, rmSync, statSync } from 'node:fs';
import { isDeepStrictEqual } from 'node:util';
import * as z from 'zod';
import { BridgeError, hasCode } from '../protocol/errors.ts';
import { describeProblem, writeAtomically } from '../system/stored-data.ts';
import { decodeText } from '../system/text-file.ts';
import type { Entry } from './clients.ts';

export interface ConfigFormat {
  serversKey: string;
  parse(text: string): unknown;
  withEntry(text: string, name: string, entry: Entry): string;
  withoutEntry(text: string, name: string): string;
}

/** A client's config file as it was read. */
export interface ConfigFile {
  path: string;
  /** Null when there is no such file. */
  bytes: Buffer | null;
  /** Those of its servers. */
  names: string[];
  entry(name: string): Entry | undefined;
  /** The file's content with that entry, or without it, and with everything else as it was. */
  edited(name: string, entry: Entry | undefined): string;
}

const Table = z.record(z.string(), z.unknown());

export function readConfigFile(path: string, format: ConfigFormat): ConfigFile {
  const leftAlone = (cause: string, remedy: string) =>
    new BridgeError('bad_settings', `${path} was left alone: ${cause}.`, remedy);
  const split = (text: string) => {
    const { [format.serversKey]: servers = {}, ...rest } = Table.parse(format.parse(text));
    const table = Table.safeParse(servers).data;
    if (!table) throw new Error(`${format.serversKey} does not hold servers by name`);
    return { servers: table, rest };
  };
  try {
    const bytes = readBytes(path);
    const text = decodeText(bytes ?? Buffer.of());
    const before = split(text);
    const isOnlyChange = (changed: string, name: string, entry: Entry | undefined) => {
      try {
        const { servers, rest } = split(changed);
        const wanted = [{ ...before.servers, [name]: entry }, before.rest];
        return isDeepStrictEqual(plain([servers, rest]), plain(wanted));
      } catch {
        return false;
      }
    };
    return {
      path,
      bytes,
      names: Object.keys(before.servers),
      entry: (name) =>
        Object.hasOwn(before.servers, name) ? (Table.safeParse(before.servers[name]).data ?? {}) : undefined,
      edited(name, entry) {
        const changed = entry ? format.withEntry(text, name, entry) : format.withoutEntry(text, name);
        if (isOnlyChange(changed, name, entry)) return savedLike(bytes, changed);
        const remedy = 'Change it by hand, or give each server a table of its own, once, and try again.';
        throw leftAlone(`${format.serversKey} is written in a form that cannot be edited safely`, remedy);
      },
    };
  } catch (error) {
    throw leftAlone(`it does not parse (${describeProblem(error)})`, 'Correct it, then run this again.');
  }
}

export function readBytes(path: string): Buffer | null {
  try {
    return readFileSync(path);
  } catch (error) {
    if (hasCode(error, 'ENOENT')) return null;
    throw error;
  }
}

/** Keeps the file's mode, and a link to it from a folder of dotfiles. Null removes it. */
export function replaceFile(path: string, content: string | Buffer | null): void {
  if (content === null) rmSync(path, { force: true });
  else if (existsSync(path)) writeAtomically(realpathSync(path), content, statSync(path).mode & 0o777);
  else writeAtomically(path, content);
}

/** Without prototypes and undefined fields, in which parsers differ. */
export function plain(value: unknown): unknown {
  return JSON.parse(JSON.stringify(value, (_, each) => (typeof each === 'bigint' ? String(each) : each)) ?? 'null');
}

function savedLike(original: Buffer | null, text: string): string {
  const mark = original?.toString('utf8', 0, 3) === '\ufeff' ? '\ufeff' : '';
  return mark + (original?.includes('\r\n') ? text.replaceAll('\n', '\r\n') : text);
}
