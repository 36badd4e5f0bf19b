import { BridgeError, toBridgeError } from '../protocol/errors.ts';
import { answerCaller, isFromCaller } from './answer-caller.ts';
import { COMMANDS } from './commands/index.ts';
import { dispatch } from './dispatch.ts';
import { splitHostFlags } from './host-flags.ts';
import { dispatchOverSsh } from './over-ssh.ts';
import { hasFlag } from './parse.ts';
import { warn } from './print.ts';
import { beVerbose, showStackIfVerbose } from './verbose.ts';

/** How long a command may take to clean up after a signal. */
const GRACE_MS = 3000;

const words = process.argv.slice(2);
const interruption = new AbortController();

if (hasFlag(words, '--verbose')) beVerbose();
for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(name, () => interrupt(name));
process.stdout.on('error', () => interrupt('a closed output'));
process.stderr.on('error', () => interrupt('a closed output'));
process.on('uncaughtException', (error) => exit(report(error)));

run(interruption.signal).catch(report).then(exit);

async function run(signal: AbortSignal): Promise<number> {
  const own = answerCaller(words);
  const remote = hasFlag(own, '--help') || hasFlag(own, '-h') ? undefined : splitHostFlags(COMMANDS, own);
  if (remote) return dispatchOverSsh(remote.hosts, remote.words, signal);
  return dispatch(own, { hasCaller: isFromCaller(words), signal });
}

function interrupt(cause: string): void {
  const error = new BridgeError('cancelled', `Interrupted by ${cause}.`, 'Run the command again.');
  interruption.abort(error);
  setTimeout(() => process.exit(error.exitStatus), GRACE_MS);
}

function report(thrown: unknown): number {
  const error = toBridgeError(thrown);
  warn(error.toString());
  showStackIfVerbose(error);
  // Output that waits for a frozen carrier would never drain.
  if (error.code === 'link_lost') setTimeout(() => process.exit(error.exitStatus), GRACE_MS);
  return error.exitStatus;
}

/** Pipes are asynchronous on some systems, so exit only once both have drained. */
function exit(status: number): void {
  process.stdout.write('', () => process.stderr.write('', () => process.exit(status)));
}
