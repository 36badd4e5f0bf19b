import type { Page } from 'playwright-core';
import { noting } from '../../async/catching.ts';
import type { SentInput } from '../../debugger/sent-input.ts';
import { outsideCall } from '../call-scope.ts';
import { asFailure, Failure } from '../page-failures.ts';
import type { ActionReport } from '../page-view.ts';
import { Acting, type Action, Interrupted, type Surroundings } from './acting.ts';

/** The keys and buttons that an action left down in each page, and that could not be let up, as during a pause. */
const owed = new WeakMap<Page, string[]>();

/** Runs an action to one of its three endings, and leaves no key or button down. */
export async function perform<Args>(action: Action<Args>, args: Args, where: Surroundings): Promise<ActionReport> {
  const { tab, attached, code } = where;
  const acting = new Acting(where);
  await letUp(tab.page, attached.sent, owed.get(tab.page) ?? []);
  // The agent may hold a button on purpose, with browser_mouse_down.
  const heldBefore = heldIn(attached.sent);
  const { acts } = attached.sent;
  const running = action(acting, args).finally(async () => {
    acting.letGo();
    const left = heldIn(attached.sent).filter((each) => !heldBefore.includes(each));
    await letUp(tab.page, attached.sent, left);
  });
  let failure: Failure | undefined;
  try {
    if (!(await tab.untilModal(() => running.then(() => true)))) throw new Interrupted('The page opened a dialog');
  } catch (error) {
    failure =
      error instanceof Interrupted
        ? unfinished(error, attached.sent.acts === acts ? 'the action began' : acting.stepsLeft)
        : asFailure(error);
  }
  // A dialog can cut it short, and it then ends after the call has.
  running.catch(noting('ending an action'));
  return { remarks: acting.remarks, failure, code: await code.render() };
}

function unfinished({ message }: Interrupted, stepsLeft: string | undefined): Failure | undefined {
  if (!stepsLeft) return undefined;
  return new Failure(`${message} before ${stepsLeft}.`, 'Look at the page, then do what is left.');
}

function heldIn({ keysDown, buttonsDown }: SentInput): string[] {
  return [...buttonsDown, ...keysDown];
}

/** Through Playwright, which has its own record of what is down and would add that to the next click. */
async function letUp(page: Page, sent: SentInput, held: string[]): Promise<void> {
  owed.set(page, held);
  for (const name of held.filter((each) => heldIn(sent).includes(each))) {
    const up = () => (name === 'left' || name === 'right' ? page.mouse.up({ button: name }) : page.keyboard.up(name));
    await outsideCall(up).catch(noting('letting a key or a button up'));
  }
}
