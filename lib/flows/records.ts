import { join } from 'node:path';
import * as z from 'zod';
import type { Settings } from '../config/settings.ts';
import { fileAreaFolder } from '../grants/store.ts';
import { LIMITS, tooLarge } from '../protocol/limits.ts';
import { withLock } from '../system/lock.ts';
import { readStoredJson, writeStoredJson } from '../system/stored-data.ts';

export interface Records<Item> {
  read(): Item[];
  /** Saves what `change` makes of the list, with no other process in between. If that throws, nothing changes. */
  update(change: (items: Item[]) => Item[]): Promise<void>;
}

/**
 * A list that one grant keeps. It lies in the grant's file area, under a name that no caller can give,
 * so that it leaves with the area when the grant is revoked.
 */
export function openRecords<Item>(
  settings: Settings,
  grant: string | null,
  kind: 'notes' | 'flows',
  item: z.ZodType<Item>,
): Records<Item> {
  const file = join(fileAreaFolder(settings, grant), `.${kind}.json`);
  const schema = z.object({ format: z.literal(1), items: z.array(item) });
  const read = () => readStoredJson(file, schema)?.items ?? [];
  return {
    read,
    update: (change) =>
      withLock(`${file}.lock`, () => {
        const stored = { format: 1, items: change(read()) };
        if (Buffer.byteLength(JSON.stringify(stored, null, 2)) >= LIMITS.jsonBytes) {
          throw tooLarge(`With this, the store of ${kind}`, LIMITS.jsonBytes, `Remove some ${kind} first.`);
        }
        writeStoredJson(file, stored);
      }),
  };
}
