import { readFileSync } from 'node:fs';
import { basename, resolve } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { expandHome, type Settings } from '../config/settings.ts';
import { addGrant, revokeGrant, setGrant } from '../grants/changes.ts';
import type { Grant } from '../grants/grant.ts';
import { findGrant, saveGrant } from '../grants/store.ts';
import { BridgeError } from '../protocol/errors.ts';
import { LAUNCHER } from '../system/package.ts';
import { isSamePath } from '../system/same-path.ts';
import { type Backup, latestBackup, saveBackup, saveCopy } from './backups.ts';
import type { AgentClient, Entry } from './clients.ts';
import { type ConfigFile, plain, readBytes, readConfigFile, replaceFile } from './config-file.ts';
import { ENTRY_NAME } from './entry-name.ts';
import { JSON_CONFIG } from './json-config.ts';
import { launchOf, type Target } from './launch.ts';
import { mergeEntry, valueIn } from './merge-entry.ts';
import { TOML_CONFIG } from './toml-config.ts';

/** One client's entry. Each function here gives the lines that say what it did, or would do. */
export interface Registration {
  settings: Settings;
  client: AgentClient;
  /** The server's name in the client's config. */
  name: string;
  dryRun: boolean;
}

export async function install(registration: Registration, target: Target): Promise<string[]> {
  const { settings, client, name, dryRun } = registration;
  const grantName = grantNameOf(registration);
  const grant = target.host ? undefined : localGrant(registration);
  const { file, present } = readEntry(registration);
  const entry = mergeEntry(client.entry(launchOf(settings, target, grantName)), present);
  const content = isDeepStrictEqual(plain(entry), plain(present)) ? undefined : file.edited(name, entry);

  const blocked = [...new Set([...(grant?.block ?? []), ...target.block])].join(', ') || 'no category';
  const terms = target.host
    ? [describeHostGrant(entry)]
    : [`Grant ${grantName}: ${target.profile}, blocking ${blocked}.`];
  if (dryRun) return [`Would put "${name}" in ${file.path}: ${JSON.stringify(plain(entry))}`, ...terms];

  // The file goes first, so that one which cannot be written leaves the grant as it was.
  const undo = target.host ? {} : grant ? { formerPlace: placeOf(grant) } : { addedGrant: grantName };
  const backedUp = content === undefined ? [] : write(registration, file, content, undo);
  if (!target.host) {
    const changes = { profiles: [target.profile], spaces: target.space ? [target.space] : null, block: target.block };
    await (grant ? setGrant : addGrant)(settings, grantName, changes);
  }
  if (content === undefined) return [`"${name}" is in ${file.path} already.`, ...terms];
  return [`Put "${name}" in ${file.path}. Restart ${client.title} to use it.`, ...terms, ...backedUp];
}

export async function uninstall(registration: Registration): Promise<string[]> {
  const { settings, name, dryRun } = registration;
  const grant = localGrant(registration);
  const { file, present } = readEntry(registration);
  const content = present && file.edited(name, undefined);
  const lines = [
    present
      ? `${dryRun ? 'Would remove' : 'Removed'} "${name}" from ${file.path}.`
      : `"${name}" is not in ${file.path}.`,
  ];
  if (grant) lines.push(`${dryRun ? 'Would revoke' : 'Revoked'} the grant ${grant.name}.`);
  if (dryRun) return lines;

  if (content !== undefined) lines.push(...write(registration, file, content, { revokedGrant: grant }));
  if (grant) await revokeGrant(settings, grant.name);
  return lines;
}

/** Undoes the latest change that has not been undone. What it overwrites is kept too. */
export async function restore({ settings, client, dryRun }: Omit<Registration, 'name'>): Promise<string[]> {
  const backup = latestBackup(settings, client);
  if (!backup) return ['There is no backup to restore.'];
  const { file, copy, addedGrant, revokedGrant, formerPlace } = backup;
  const what = copy ? `${file} from ${copy}.` : `${file} by removing it: there was none before.`;
  if (dryRun) return [`Would restore ${what}`];

  const former = copy === null ? null : readFileSync(copy);
  const current = readBytes(file);
  const kept = current ? [`What it held until now is in ${saveCopy(settings, client, current)}.`] : [];
  replaceFile(file, former);
  if (addedGrant && findGrant(settings, addedGrant)) await revokeGrant(settings, addedGrant);
  if (revokedGrant && !findGrant(settings, revokedGrant.name)) saveGrant(settings, revokedGrant);
  if (formerPlace && findGrant(settings, formerPlace.name)) {
    await setGrant(settings, formerPlace.name, { profiles: formerPlace.profiles, spaces: formerPlace.spaces });
  }
  backup.forget();
  return [`Restored ${what}`, ...kept];
}

/** The entries that run this very bridge: not another copy of it, nor one with another BRIDGE_HOME. */
export function registeredNames(settings: Settings, client: AgentClient): string[] {
  const file = readFileOf(settings, client);
  const homeOf = (env: unknown) => {
    const value = (env as NodeJS.ProcessEnv | undefined)?.BRIDGE_HOME;
    return value ? resolve(expandHome(String(value), settings.home)) : undefined;
  };
  return file.names.filter((name) => {
    const { command, env } = file.entry(name) ?? {};
    const isOurHome = [settings.configDir, homeOf(settings.env)].includes(homeOf(env));
    return ENTRY_NAME.test(name) && isSamePath(String(command), LAUNCHER) && isOurHome;
  });
}

function readFileOf(settings: Settings, client: AgentClient): ConfigFile {
  return readConfigFile(client.file(settings), client.format === 'toml' ? TOML_CONFIG : JSON_CONFIG);
}

function readEntry({ settings, client, name }: Registration): { file: ConfigFile; present: Entry | undefined } {
  const file = readFileOf(settings, client);
  const present = file.entry(name);
  if (!present || basename(String(present.command)) === 'browser-bridge') return { file, present };
  const cause = `${file.path} was left alone: its "${name}" runs something else.`;
  throw new BridgeError('already_exists', cause, 'Choose another name with --name, or remove that entry yourself.');
}

function write(
  { settings, client }: Registration,
  { path, bytes }: ConfigFile,
  content: string,
  grants: Pick<Backup, 'addedGrant' | 'revokedGrant' | 'formerPlace'>,
): string[] {
  // A running client rewrites its own file at any time.
  if (!isDeepStrictEqual(readBytes(path), bytes)) {
    throw new BridgeError('check_failed', `${path} was left alone: it changed meanwhile.`, 'Run this again.');
  }
  const { copy } = saveBackup(settings, client, { file: path, bytes, ...grants });
  try {
    replaceFile(path, content);
  } catch (error) {
    // Or `restore` would undo a change that was never made.
    latestBackup(settings, client)?.forget();
    throw error;
  }
  return copy ? [`Backup: ${copy}`] : [];
}

function describeHostGrant(entry: Entry): string {
  const grant = valueIn(entry.args as string[], '--grant');
  if (grant) return `Grant ${grant}: the agent runs under it, or is refused.`;
  return "No grant is insisted on, so a login by another key has all of the owner's powers. Add --grant <name>.";
}

function placeOf({ name, profiles, spaces }: Grant): Backup['formerPlace'] {
  return { name, profiles, spaces };
}

function grantNameOf({ client, name }: Registration): string {
  return `agent-${client.name}${name === 'browser-bridge' ? '' : `-${name}`}`;
}

function localGrant(registration: Registration): Grant | undefined {
  const grant = findGrant(registration.settings, grantNameOf(registration));
  if (!grant?.key) return grant;
  const cause = `The grant "${grant.name}" belongs to an SSH key.`;
  throw new BridgeError('already_exists', cause, 'Choose another name with --name.');
}
