import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { BridgeError } from '../protocol/errors.ts';
import { PACKAGE_ROOT } from '../system/package.ts';
import { describeProblem } from '../system/stored-data.ts';

export interface ToolSchema {
  title: string;
  description: string;
  inputSchema: { type: 'object'; properties?: Record<string, object>; required?: string[] };
}

let schemas: Record<string, ToolSchema> | undefined;

/** A tool of Playwright MCP with only the accepted arguments, read from the build so that Playwright need not load. */
export function playwrightSchema(name: string, accepted: readonly string[]): ToolSchema {
  schemas ??= JSON.parse(readFileSync(join(PACKAGE_ROOT, 'dist/playwright-tools.json'), 'utf8'));
  const schema = schemas?.[name];
  if (!schema) throw new Error(`Playwright MCP has no tool ${name}.`);
  const properties = Object.entries(schema.inputSchema.properties ?? {}).filter(([key]) => accepted.includes(key));
  return structuredClone({
    ...schema,
    inputSchema: { ...schema.inputSchema, properties: Object.fromEntries(properties) },
  });
}

/** For arguments that a tool's schema refuses, whether the tool is Playwright's or the bridge's. */
export function invalidArguments(tool: string, problem: unknown): BridgeError {
  const cause = `Invalid arguments for ${tool}: ${describeProblem(problem)}`;
  return new BridgeError('bad_usage', cause, "Correct them against the tool's input schema.");
}
