import { existsSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { launcherWords } from '../config/launcher.ts';
import type { Settings } from '../config/settings.ts';
import { BridgeError, messageOf } from '../protocol/errors.ts';
import { writeAtomically } from '../system/stored-data.ts';
import type { Grant } from './grant.ts';
import { bindingOf, grantNameIn, holdsKey, isLineOf, leadsHere } from './key-lines.ts';

type Key = NonNullable<Grant['key']>;

const OPTION = /(?:"(?:\\"|[^"])*"|[^\s,"])+/g;
const OPTIONS = /^\s*(?:"(?:\\"|[^"])*"|[^\s"])+/;
/** What a converted line keeps, so that converting it never lets the key in where it was not. */
const KEPT_OPTION = /^(?:from=|expiry-time=|verify-required$|no-touch-required$)/i;

export function defaultAuthorizedKeys(settings: Settings): string {
  return join(settings.home, '.ssh', 'authorized_keys');
}

/** Writes the grant's one line, in the place of its old one or of the line that `replace` converts. */
export function authorizeKey(settings: Settings, grant: Grant & { key: Key }, replace: boolean): void {
  const { name, key } = grant;
  const file = key.authorizedKeys;
  const lines = readLines(file);
  const isOurs = (line: string) => isNamed(settings, line, name) || isLineOf(line, grant);
  const others = lines.filter((line) => holdsKey(line, key.publicKey) && !isOurs(line));
  refuseRivals(key, others, replace);

  const isReplaced = (line: string) => isOurs(line) || others.includes(line);
  // A stray line of the same name must not lend its options to the grant's own.
  const own = lines.findIndex((line) => isLineOf(line, grant));
  const place = own >= 0 ? own : lines.findIndex(isReplaced);
  const kept = optionsOf(lines[place] ?? '').filter((option) => KEPT_OPTION.test(option));
  const ours = lineFor(settings, grant, kept);
  if (place >= 0) {
    const updated = lines.map((line, index) => (index === place ? ours : isReplaced(line) ? '' : line));
    writeLines(file, updated);
  } else {
    writeLines(file, [...lines, (lines.at(-1) ?? '\n').endsWith('\n') ? '' : '\n', ours]);
  }
}

/** Adds the binding to the grant's line and changes nothing else, so that what the person has narrowed by hand stays. */
export function bindKeyLine(file: string, grant: Grant): void {
  const bound = (line: string) =>
    line.replace(` serve ${grant.name}"`, ` serve ${grant.name} --binding ${bindingOf(grant)}"`);
  writeLines(
    file,
    readLines(file).map((line) => (isLineOf(line, grant) ? bound(line) : line)),
  );
}

/** Gives whether the grant had a line. */
export function removeKeyLine(settings: Settings, file: string, name: string, grant?: Grant): boolean {
  const lines = readLines(file);
  const rest = lines.filter((line) => !isNamed(settings, line, name) && !(grant && isLineOf(line, grant)));
  if (rest.length < lines.length) writeLines(file, rest);
  return rest.length < lines.length;
}

function isNamed(settings: Settings, line: string, name: string): boolean {
  return grantNameIn(line) === name && leadsHere(line, settings);
}

/** sshd takes the first line that fits, so any other line for the key could be a way around the grant. */
function refuseRivals(key: Key, others: string[], replace: boolean): void {
  const file = key.authorizedKeys;
  const refuse = (cause: string, remedy: string) => new BridgeError('already_exists', `This key ${cause}`, remedy);
  const owner = others.map(grantNameIn).find(Boolean);
  if (owner) throw refuse(`belongs to the grant "${owner}".`, 'Use another key, or revoke that grant first.');
  if (others.some((line) => optionsOf(line).includes('cert-authority'))) {
    throw refuse(`is a certificate authority in ${file}.`, "Use the caller's own key.");
  }
  if (others.length && !replace) {
    const remedy = 'Add --replace to convert that line. The key then loses its shell, so keep another way to log in.';
    throw refuse(`is already in ${file}, where no grant restricts it.`, remedy);
  }
  if (basename(file) === 'authorized_keys' && readLines(`${file}2`).some((line) => holdsKey(line, key.publicKey))) {
    throw refuse(`is also in ${file}2, which sshd reads too.`, 'Remove it from that file first.');
  }
}

function lineFor(settings: Settings, grant: Grant & { key: Key }, kept: string[]): string {
  const { name, key } = grant;
  const words = [...launcherWords(settings), 'serve', name, '--binding', String(bindingOf(grant))];
  const command = words.map(quoteForShell).join(' ');
  if (/\p{Cc}/u.test(command)) {
    const cause = 'The path of the bridge or of its folders holds a control character.';
    throw new BridgeError('bad_settings', cause, 'Move it to a plainer path.');
  }
  const options = [
    'restrict',
    `command="${Buffer.from(command.replaceAll('"', '\\"')).toString('latin1')}"`,
    ...(key.from.length ? [`from="${key.from.join(',')}"`] : []),
    ...kept.filter((option) => !(key.from.length && /^from=/i.test(option))),
  ];
  return `${options.join(',')} ${key.publicKey} browser-bridge:grant:${name}\n`;
}

function quoteForShell(word: string): string {
  return /^[\w/.=:@+-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

/** On a line with no options this gives the key's type, which matches none. */
function optionsOf(line: string): string[] {
  return OPTIONS.exec(line)?.[0].match(OPTION) ?? [];
}

/** Lines keep their endings, and latin1 maps each byte to itself, so what is not ours is written back unchanged. */
export function readLines(file: string): string[] {
  return guarded(file, () => (existsSync(file) ? (readFileSync(file, 'latin1').match(/[^\n]*\n|[^\n]+/g) ?? []) : []));
}

function writeLines(file: string, lines: string[]): void {
  guarded(file, () => {
    const content = Buffer.from(lines.join(''), 'latin1');
    const owner = ownerToKeep(file);
    if (!existsSync(file)) return writeAtomically(file, content, 0o600, owner);
    const before = readFileSync(file);
    if (before.equals(content)) return;
    writeAtomically(`${file}.browser-bridge.bak`, before, 0o600, owner);
    // The file may be a link into someone's dotfiles, which a rename onto it would cut.
    writeAtomically(realpathSync(file), content, statSync(file).mode & 0o777, owner);
  });
}

/** sshd reads the file as the user who logs in, so root must not make it its own. */
function ownerToKeep(file: string) {
  if (process.getuid?.() !== 0) return undefined;
  return statSync(existsSync(file) ? file : dirname(file), { throwIfNoEntry: false });
}

function guarded<T>(file: string, work: () => T): T {
  try {
    return work();
  } catch (error) {
    const remedy = 'Check its permissions and those of its folder, or name another file with --authorized-keys.';
    throw new BridgeError('bad_settings', `${file} cannot be updated: ${messageOf(error)}`, remedy, { cause: error });
  }
}
