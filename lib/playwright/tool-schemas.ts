import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { PACKAGE_ROOT } from '../system/package.ts';

export interface ToolSchema {
  title: string;
  description: string;
  inputSchema: { type: 'object'; properties?: Record<string, object>; required?: string[] };
}

let schemas: Record<string, ToolSchema> | undefined;

/** One of Playwright MCP's tools as it lists it, read from the build so that Playwright need not load. */
export function playwrightSchema(name: string): ToolSchema {
  schemas ??= JSON.parse(readFileSync(join(PACKAGE_ROOT, 'dist/playwright-tools.json'), 'utf8'));
  const schema = schemas?.[name];
  if (!schema) throw new Error(`Playwright MCP has no tool ${name}.`);
  return structuredClone(schema);
}
