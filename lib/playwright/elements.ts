import { within } from '../async/waiting.ts';
import { SECRET_PROBE } from '../policy/secret-fields.ts';
import { BridgeError } from '../protocol/errors.ts';
import type { McpTab } from './internals/tab.ts';
import { ignoringPageFailure } from './page-failures.ts';
import type { Element } from './page-view.ts';

const LOOK_MS = 5000;
const TEXT_LENGTH = 200;

/** Says what a ref or a selector really names, for a person. It takes no snapshot, which would void the agent's refs. */
export async function describeElement(tab: McpTab, target: string): Promise<Element> {
  const notFound = () =>
    new BridgeError(
      'action_failed',
      `${JSON.stringify(target.slice(0, 100))} does not name one element of the page, so nothing was done.`,
      'Take a new snapshot and use a ref from it. If a dialog is open, handle that first.',
    );
  const element = await within({ ms: LOOK_MS, onTimeout: notFound }, async () => {
    const locator = await tab.find(target);
    const [named, text, secrecy] = await Promise.all([
      locator.normalize().then(String),
      locator.textContent(),
      locator.getAttribute(SECRET_PROBE),
    ]);
    const [, role, name] = /getByRole\('(\w+)', \{ name: '((?:[^'\\]|\\.)*)'(?:, exact: true)? \}\)$/.exec(named) ?? [];
    const shown = (text ?? '').replace(/\s+/g, ' ').trim().slice(0, TEXT_LENGTH);
    return {
      description: name ? `${role} "${name.replace(/\\(.)/g, '$1')}"` : shown ? `"${shown}" (${named})` : named,
      isSecret: secrecy !== 'false',
    };
  }).catch(ignoringPageFailure);
  if (!element) throw notFound();
  return element;
}
