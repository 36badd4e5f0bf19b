import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { PACKAGE_ROOT } from './package.ts';

const sources = new Map<string, string>();

/** An expression that calls an export of `<name>.page.ts` inside a web page. The arguments travel as JSON. */
export function pageScriptCall(name: string, exported: string, ...args: unknown[]): string {
  return `${pageScript(name)}.${exported}(...${JSON.stringify(args)})`;
}

/** An expression whose value is the exports of `<name>.page.ts`. */
export function pageScript(name: string): string {
  const source = sources.get(name) ?? readFileSync(join(PACKAGE_ROOT, 'dist/page-scripts', `${name}.page.js`), 'utf8');
  sources.set(name, source);
  return source.trimEnd();
}
