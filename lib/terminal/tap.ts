import * as z from 'zod';
import { ignoring, noting } from '../async/catching.ts';
import { pollUntil, within } from '../async/waiting.ts';
import type { PageObject, PageView } from '../playwright/page-view.ts';
import { BridgeError } from '../protocol/errors.ts';
import { pageScriptCall } from '../system/page-scripts.ts';

const ANSWER_MS = 15_000;
/** For a page that is still building its terminal. */
const APPEAR_MS = 3000;
const FRAME_MS = 1000;

const Frame = z.union([
  z.object({ text: z.string() }).transform(({ text }) => Buffer.from(text)),
  z.object({ base64: z.string() }).transform(({ base64 }) => Buffer.from(base64, 'base64')),
]);
const Sockets = z.array(z.object({ url: z.string(), frames: z.array(Frame), ended: z.boolean() }));
const Rows = z.object({ scrolledOff: z.array(z.string()), shown: z.array(z.string()) });
export type Rows = z.infer<typeof Rows>;

type InPage = Record<string, (argument?: string) => unknown>;

/** The bridge's end of terminal.page.ts. The page could tamper with that, so its answers are parsed. */
export class Tap {
  private constructor(private readonly handle: PageObject<InPage>) {}

  static async open(page: PageView, signal: AbortSignal): Promise<Tap> {
    const onTimeout = () =>
      new BridgeError(
        'unsupported',
        'That tab shows no terminal that the bridge knows (xterm.js or shellinabox). Nothing was typed.',
        'Name another tab, or ask the person to open the terminal.',
      );
    const frame = await pollUntil({ ms: APPEAR_MS, everyMs: 200, signal, onTimeout }, async () => {
      const asked = page.frames().map(async (each) => {
        const ask = () => each.evaluate(pageScriptCall('terminal', 'hasTerminal'));
        return (await within({ ms: FRAME_MS, onTimeout }, ask).catch(noting('looking for a terminal in a frame')))
          ? each
          : undefined;
      });
      return (await Promise.all(asked)).find(Boolean);
    });
    return new Tap(await answerOf(() => frame.evaluateHandle<InPage>(pageScriptCall('terminal', 'open'))));
  }

  async type(keys: string): Promise<void> {
    await this.call('type', keys);
  }

  async takeFrames(): Promise<z.infer<typeof Sockets>> {
    return Sockets.parse(await this.call('takeFrames'));
  }

  async keepRows(): Promise<void> {
    await this.call('keepRows');
  }

  async takeRows(): Promise<Rows> {
    return Rows.parse(await this.call('takeRows'));
  }

  async close(): Promise<void> {
    await this.call('close').catch(ignoring('no_tab', 'tab_unresponsive'));
    this.handle.dispose().catch(noting('letting go of the terminal'));
  }

  private call(method: string, argument?: string): Promise<unknown> {
    return answerOf(() => this.handle.evaluate((tap, call) => tap[call.method]?.(call.argument), { method, argument }));
  }
}

function answerOf<T>(ask: () => Promise<T>): Promise<T> {
  const remedy = 'A command that had begun may still be running. Ask the person to look at the terminal.';
  const onTimeout = () => new BridgeError('tab_unresponsive', "The terminal's page does not answer.", remedy);
  return within({ ms: ANSWER_MS, onTimeout }, () =>
    ask().catch((cause) => {
      throw new BridgeError('no_tab', "The terminal's tab was closed, reloaded or taken back.", remedy, { cause });
    }),
  );
}
