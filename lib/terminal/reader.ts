import { StringDecoder } from 'node:string_decoder';
import { pollUntil } from '../async/waiting.ts';
import { blockedOrigin, type OriginMatcher } from '../policy/origins.ts';
import { BridgeError } from '../protocol/errors.ts';
import { type Framing, findFraming } from './framings.ts';
import { Screen } from './screen.ts';
import { KEYS, type ShellLine } from './shell-line.ts';
import type { Tap } from './tap.ts';

const PROBE_MS = 5000;

export interface Reader {
  source: 'socket' | 'screen';
  readonly lostLines: number;
  /** What the terminal has printed since the last time. */
  read(): Promise<string>;
}

/** Finds out whether a shell is listening, and where its answers can be read, before any command is given to it. */
export async function findReader(
  tap: Tap,
  line: ShellLine,
  hidden: OriginMatcher,
  signal: AbortSignal,
): Promise<Reader> {
  const received: Buffer[][] = [];
  const listen = async () => {
    for (const [index, { url, frames }] of (await tap.takeFrames()).entries()) {
      if (hidden.hides(url)) throw blockedOrigin("That terminal's server");
      received[index] = [...(received[index] ?? []), ...frames];
    }
  };
  // One harmless key shows where the keys go.
  await tap.type(KEYS.endOfLine);
  await listen();
  // What the person left half typed would become part of the command.
  await tap.type(KEYS.eraseLine + line.probe());

  const marker = line.marker('ready');
  return pollUntil({ ms: PROBE_MS, everyMs: 20, signal, onTimeout: unreadable }, async () => {
    // In this order, whatever the screen shows has reached the sockets too.
    const { shown } = await tap.takeRows();
    await listen();
    for (const [index, frames] of received.entries()) {
      const framing = findFraming(frames, marker);
      if (framing) return socketReader(tap, index, framing);
    }
    return shown.join('').includes(marker) && screenReader(tap, line);
  });
}

function socketReader(tap: Tap, index: number, framing: Framing): Reader {
  const decoder = new StringDecoder();
  return {
    source: 'socket',
    lostLines: 0,
    async read() {
      const { frames = [], ended = true } = (await tap.takeFrames())[index] ?? {};
      if (frames.length || !ended) return decoder.write(Buffer.concat(frames.flatMap((frame) => framing(frame) ?? [])));
      const cause = "The terminal's connection ended before the command did.";
      throw new BridgeError('link_lost', cause, 'Ask the person to connect it again. The command may have run.');
    },
  };
}

async function screenReader(tap: Tap, line: ShellLine): Promise<Reader> {
  const screen = new Screen(line.tag);
  await tap.keepRows();
  return {
    source: 'screen',
    get lostLines() {
      return screen.lostLines;
    },
    async read() {
      // Frames that nobody takes would pile up in the page.
      await tap.takeFrames();
      return screen.read(await tap.takeRows());
    },
  };
}

function unreadable(): BridgeError {
  return new BridgeError(
    'tab_unresponsive',
    'The terminal gave no answer that the bridge could read, so the command was not run.',
    'Ask the person to leave it connected, at the prompt of a POSIX shell. If it is, this terminal cannot be read.',
  );
}
