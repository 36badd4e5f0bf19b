import * as z from 'zod';
import type { CdpBrowser, CdpClient } from '../debugger/cdp-browser.ts';
import { KnownSecrets } from '../policy/masks/known.ts';
import { MASK } from '../policy/masks/names.ts';
import { SECRET_PROBE } from '../policy/secret-fields.ts';
import { alreadyGone, BridgeError } from '../protocol/errors.ts';
import type { CdpFields } from '../protocol/requests/cdp.ts';
import { pageScriptCall } from '../system/page-scripts.ts';
import type { Tab } from './internals.ts';

const UTILITY_WORLD = /^__playwright_utility_world/;
const PROBE_MS = 1000;

const valuesSchema = z.object({
  result: z.object({ value: z.array(z.object({ name: z.string(), value: z.string() })) }),
});
const typingSchema = z.object({ target: z.string(), text: z.string().optional(), value: z.string().optional() });

interface World {
  sessionId: string;
  contextId: number;
}

/** Keeps secret-fields.page.ts running in Playwright's isolated world of every frame, and speaks to it. */
export class SecretFields {
  readonly known = new KnownSecrets();
  private worlds: World[] = [];

  constructor(private readonly browser: CdpBrowser) {}

  /** Called before Playwright hears of a world, so that the masks are there before anything that it evaluates. */
  observe({ method, sessionId, params = {} }: Parameters<CdpClient['receive']>[0]): void {
    if (!sessionId || !method?.startsWith('Runtime.executionContext')) return;
    if (method === 'Runtime.executionContextCreated') {
      const { id: contextId, name } = params.context as { id: number; name: string };
      if (!UTILITY_WORLD.test(name)) return;
      this.worlds.push({ sessionId, contextId });
      void this.evaluate({ sessionId, contextId }, pageScriptCall('secret-fields', 'maskSecretFields'));
    } else {
      const isGone = ({ contextId }: World) => method.endsWith('Cleared') || contextId === params.executionContextId;
      this.worlds = this.worlds.filter((world) => world.sessionId !== sessionId || !isGone(world));
    }
  }

  /** Learns what the tab's secret fields hold now. Nothing waits for it: a page may be hung, or show a dialog. */
  learnValues(tabId: number): void {
    for (const world of this.worldsOf(tabId)) {
      void this.evaluate(world, 'secretFields.values()').then((answer) => {
        for (const { name, value } of valuesSchema.safeParse(answer).data?.result.value ?? [])
          this.known.add(value, name);
      });
    }
  }

  /** Gives the texts that a call is about to put into secret fields. Refuses one that would check such a field. */
  async textsFor(tab: Tab, tool: string, args: Record<string, unknown>): Promise<string[]> {
    const texts: string[] = [];
    for (const candidate of tab.modalStates().length ? [] : [args.fields ?? args].flat()) {
      const { target = '', text, value = text } = typingSchema.safeParse(candidate).data ?? {};
      if (!value) continue;
      const answer = await tab
        .targetLocator({ target })
        .then(({ locator }) => locator.getAttribute(SECRET_PROBE, { timeout: PROBE_MS }))
        .catch(alreadyGone);
      if (answer === 'true' && tool === 'browser_verify_value') {
        const remedy = `Take a snapshot: once it is filled, it shows as ${MASK}.`;
        throw new BridgeError('not_permitted', 'The value of a secret field cannot be checked.', remedy);
      }
      if (answer === 'true') this.known.add(value);
      // A field that is not there yet may turn out to be secret.
      if (answer !== 'false') texts.push(value);
    }
    return texts;
  }

  /** Takes a picture of a tab while the secret fields of all its frames are drawn as dots. */
  async whileCovered(sessionId: string, takePicture: () => Promise<void>): Promise<void> {
    const worlds = this.worldsOf(this.browser.tabOf(sessionId));
    try {
      await Promise.all(worlds.map((world) => this.evaluate(world, 'secretFields.cover()')));
      await takePicture();
    } finally {
      for (const world of worlds) void this.evaluate(world, 'secretFields.uncover()');
    }
  }

  private worldsOf(tabId: number | undefined): World[] {
    this.worlds = this.worlds.filter(({ sessionId }) => this.browser.tabOf(sessionId) !== undefined);
    return this.worlds.filter(({ sessionId }) => this.browser.tabOf(sessionId) === tabId);
  }

  private evaluate({ sessionId, contextId }: World, expression: string): Promise<CdpFields | undefined> {
    const params = { expression, contextId, returnByValue: true };
    return this.browser.toTab(sessionId, 'Runtime.evaluate', params).catch(alreadyGone);
  }
}
