import { type Command, type Flag, usageOf } from './command.ts';
import { HOST_FLAGS } from './host-flags.ts';
import { findCommand } from './parse.ts';
import { alignColumns } from './print.ts';

export const GLOBAL_FLAGS = [
  ...HOST_FLAGS,
  ['--grant <name>', 'Ahead of the command: run it under this grant or not at all, whatever the login'],
  ['--help', 'Show help, for one command too'],
  ['--version', 'Show the version'],
  ['--verbose', "Show the failures that were passed over, and an error's stack trace"],
];

/** Help for the command that these words name, for its group, or for everything. */
export async function helpFor(commands: readonly Command[], words: readonly string[]): Promise<string> {
  const command = findCommand(commands, words);
  if (command) return commandHelp(command);
  const group = commands.filter(({ name }) => name.startsWith(`${words[0]} `));
  const rows = (group.length ? group : commands).map((each) => [usageOf(each), each.summary]);
  return paragraphs([
    "browser-bridge lets an AI agent drive a person's real, logged-in browser profile, locally or over SSH.",
    section('Commands', rows),
    section('Flags', GLOBAL_FLAGS),
  ]);
}

export function flagUsage(name: string, flag: Flag): string {
  const value = flag.choices?.join('|') ?? (flag.type === 'number' ? '<n>' : '<value>');
  const names = `${flag.alias ? `-${flag.alias}, ` : ''}--${name}`;
  return flag.type === 'boolean' ? names : `${names} ${value}${flag.array ? '…' : ''}`;
}

export function flagMeaning(flag: Flag): string {
  return flag.default ? `${flag.describe} (default: ${flag.default})` : flag.describe;
}

async function commandHelp(command: Command): Promise<string> {
  const positionals = Object.entries(command.positionals).map(([name, { describe }]) => [`<${name}>`, describe]);
  const flags = Object.entries(command.flags).filter(([, flag]) => !flag.hidden);
  return paragraphs([
    `Usage: browser-bridge ${usageOf(command)}`,
    command.summary,
    section('Arguments', positionals),
    section(
      'Flags',
      flags.map(([name, flag]) => [flagUsage(name, flag), flagMeaning(flag)]),
    ),
    (await command.details?.()) ?? '',
  ]);
}

function section(title: string, rows: string[][]): string {
  return rows.length ? `${title}:\n${alignColumns(rows).replace(/^/gm, '  ')}` : '';
}

function paragraphs(texts: string[]): string {
  return texts.filter(Boolean).join('\n\n');
}
