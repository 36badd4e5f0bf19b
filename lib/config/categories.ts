import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { CATEGORIES, CATEGORY_NAMES } from '../policy/categories.ts';
import { type HiddenOrigin, mergeHiddenOrigins, parseHiddenOrigins } from '../policy/origins.ts';
import { BridgeError, hasCode } from '../protocol/errors.ts';
import { readTextFile } from '../system/text-file.ts';
import { badSetting } from './env-file.ts';
import type { Settings } from './settings.ts';

/** The built-in list of a category, with what the person's own file of that name adds. */
export function originsOfCategory(settings: Settings, name: string): HiddenOrigin[] {
  const file = categoryFile(settings, name);
  const builtIn = CATEGORY_NAMES.find((known) => known === name);
  const text = readTextFile(file);
  if (!builtIn && text === undefined) {
    throw badSetting(file, `the category "${name}" has no file.`, 'Put it back, or use: grant set <name> --unblock');
  }
  const own = (text ?? '').split('\n').flatMap((line, index) => {
    try {
      return parseHiddenOrigins(line.replace(/(?:^|\s)#.*/s, ''));
    } catch (error) {
      throw error instanceof BridgeError
        ? badSetting(`${file}, line ${index + 1}`, error.message, error.remedy)
        : error;
    }
  });
  return mergeHiddenOrigins(builtIn ? CATEGORIES[builtIn] : [], own);
}

/** The built-in categories, then the person's own. */
export function categoryNames(settings: Settings): string[] {
  try {
    const files = readdirSync(join(settings.configDir, 'categories')).filter((name) => /^[a-z\d_-]+\.txt$/.test(name));
    return [...new Set([...CATEGORY_NAMES, ...files.sort().map((name) => name.slice(0, -'.txt'.length))])];
  } catch (error) {
    if (hasCode(error, 'ENOENT')) return [...CATEGORY_NAMES];
    throw error;
  }
}

export function categoryFile(settings: Settings, name: string): string {
  return join(settings.configDir, 'categories', `${name}.txt`);
}
