import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Settings } from '../config/settings.ts';
import { BridgeError } from '../protocol/errors.ts';

/** How a client should start the bridge. */
export interface Launch {
  command: string;
  args: string[];
  env: Record<string, string>;
  /** Variables that change from one login to the next, so they are passed on by name. */
  passOn: string[];
}

export type Entry = Record<string, unknown>;

export interface AgentClient {
  name: string;
  title: string;
  format: 'json' | 'toml';
  /** The user's own config file, not a project's. */
  file(settings: Settings): string;
  /** Besides that file, paths that show the client to be in use. */
  traces(settings: Settings): string[];
  /** Its command. */
  program: string;
  entry(launch: Launch): Entry;
}

const geminiFolder = ({ env, home }: Settings) => join(env.GEMINI_CLI_HOME || home, '.gemini');
const codexFolder = ({ env, home }: Settings) => env.CODEX_HOME || join(home, '.codex');

export const CLIENTS: readonly AgentClient[] = [
  {
    name: 'claude',
    title: 'Claude Code',
    program: 'claude',
    format: 'json',
    file: ({ env, home }) => join(env.CLAUDE_CONFIG_DIR || home, '.claude.json'),
    traces: ({ home }) => [join(home, '.claude')],
    entry: ({ command, args, env }) => ({ type: 'stdio', command, args, ...envField(env) }),
  },
  {
    name: 'codex',
    title: 'Codex',
    program: 'codex',
    format: 'toml',
    file: (settings) => join(codexFolder(settings), 'config.toml'),
    traces: (settings) => [codexFolder(settings)],
    // Codex passes on only a short list of variables, and its default deadlines are too short to wait for a person.
    entry: ({ command, args, env, passOn }) => {
      return { command, args, env_vars: passOn, startup_timeout_sec: 45, tool_timeout_sec: 900, ...envField(env) };
    },
  },
  {
    name: 'gemini',
    title: 'Gemini CLI',
    program: 'gemini',
    format: 'json',
    file: (settings) => join(geminiFolder(settings), 'settings.json'),
    traces: () => [],
    // Gemini CLI withholds every variable with AUTH in its name, unless the entry asks for it.
    entry: ({ command, args, env, passOn }) => {
      const withheld = passOn.filter((name) => name.includes('AUTH')).map((name) => [name, `$${name}`]);
      return { command, args, ...envField({ ...env, ...Object.fromEntries(withheld) }) };
    },
  },
  {
    name: 'antigravity',
    title: 'Antigravity',
    program: 'agy',
    format: 'json',
    // Releases before 2.0 read a folder of their own; later ones share `config` between the app and the CLI.
    file({ home }) {
      const [shared, early] = [join(home, '.gemini/config'), join(home, '.gemini/antigravity')];
      return join(existsSync(early) && !existsSync(shared) ? early : shared, 'mcp_config.json');
    },
    traces: ({ home }) => ['antigravity', 'antigravity-cli'].map((folder) => join(home, '.gemini', folder)),
    entry: ({ command, args, env }) => ({ command, args, ...envField(env) }),
  },
];

/** The clients that are named, or else those that are found here. */
export function chooseClients(settings: Settings, names: readonly string[]): AgentClient[] {
  const known = CLIENTS.map(({ name }) => name).join(', ');
  const named = names.map((word) => {
    const client = CLIENTS.find(({ name, title }) => [name, title.replace(' ', '-').toLowerCase()].includes(word));
    if (client) return client;
    throw new BridgeError('bad_usage', `${JSON.stringify(word)} is not a known client.`, `Use one of: ${known}.`);
  });
  const chosen = named.length ? [...new Set(named)] : CLIENTS.filter((client) => isInUse(settings, client));
  if (chosen.length) return chosen;
  throw new BridgeError('not_found', 'No agent was found on this machine.', `Name one with --client: ${known}.`);
}

function isInUse(settings: Settings, client: AgentClient): boolean {
  const programs = (settings.env.PATH ?? '').split(':').map((folder) => join(folder, client.program));
  return [client.file(settings), ...client.traces(settings), ...programs].some((path) => existsSync(path));
}

function envField(env: Record<string, string>): Entry {
  return Object.keys(env).length ? { env } : {};
}
