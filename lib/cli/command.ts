import type { InferredOptionTypes, Options } from 'yargs';
import type { Settings } from '../config/settings.ts';
import type { Permission } from '../policy/access.ts';
import type { Host } from '../remote/host.ts';

export interface Positional {
  describe: string;
  optional?: true;
  /** Takes all the remaining words. */
  many?: true;
}

export interface Flag extends Options {
  describe: string;
  /** Refused under a grant: it names a path on this machine, or changes something. */
  ownerOnly?: true;
}

type PositionalValues<P> = {
  [Name in keyof P]: P[Name] extends { many: true }
    ? string[]
    : P[Name] extends { optional: true }
      ? string | undefined
      : string;
};

export interface CommandContext {
  /** Read on first use, so that a command can report broken settings itself. */
  readonly settings: Settings;
  /** Every command, for one that runs others. */
  commands: readonly Command[];
  /** The grant that `serve` confines this call to. */
  grant: string | null;
  /** Whether `--host` on another machine sent the command. */
  hasCaller: boolean;
  /** Aborted by SIGINT, SIGTERM and SIGHUP. */
  signal: AbortSignal;
}

export interface SshContext {
  /** It connects on first use, and is closed when the command returns. */
  host: Host;
  /** More than one only for a command that declares `severalHosts`. */
  hosts: Host[];
  /** The command line as it was given, less the flags of `--host`. */
  words: readonly string[];
  signal: AbortSignal;
}

/** A command is this one declaration. Help, the reference and what `serve` accepts are derived from it. */
export interface Command<P = Record<string, Positional>, F extends Record<string, Flag> = Record<string, Flag>> {
  /** The words that select it: `profiles`, `extension build`. */
  name: string;
  summary: string;
  /** More help, computed only when it is shown. */
  details?: () => string | Promise<string>;
  positionals: P;
  flags: F;
  /** Whether `serve` runs it: never, always, or for a grant with that permission. */
  underGrant: 'never' | 'always' | Permission;
  /** Parses, calls and prints. It imports what is heavy itself, and may give an exit status. */
  run(
    args: PositionalValues<P> & InferredOptionTypes<F>,
    context: CommandContext,
  ): Promise<number | undefined> | Promise<void>;
  /** Runs on the caller's machine under `--host`. Without it, the words are forwarded and stdio is piped. */
  runOverSsh?(
    args: PositionalValues<P> & InferredOptionTypes<F>,
    context: SshContext,
  ): Promise<number | undefined> | Promise<void>;
  /** Refused with `--host`. */
  localOnly?: true;
  /** Takes `--host` more than once. */
  severalHosts?: true;
}

export function defineCommand<const P extends Record<string, Positional>, const F extends Record<string, Flag>>(
  command: Command<P, F>,
): Command {
  return command as unknown as Command;
}

export function usageOf(command: Command): string {
  const positionals = Object.entries(command.positionals).map(([name, { optional, many }]) => {
    const word = `<${name}>${many ? '…' : ''}`;
    return optional ? `[${word}]` : word;
  });
  return [command.name, ...positionals].join(' ');
}
