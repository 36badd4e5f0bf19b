import { within } from '../async/waiting.ts';
import { requirePermission } from '../policy/access.ts';
import { BridgeError, toBridgeError } from '../protocol/errors.ts';
import { checkCall } from './check.ts';
import type { Outcome } from './outcome.ts';
import { supervise } from './person/supervision.ts';
import { fitInMessage, mask, saveFiles } from './result.ts';
import type { Session } from './session.ts';
import type { Args, Tool, ToolCall } from './tool.ts';
import { findTool } from './tool-table.ts';

/** Beyond Playwright's own timeouts: time to start a browser and connect, and for a page to settle. */
const SLACK_MS = 45_000;

const REFUSALS = ['blocked_origin', 'not_permitted', 'denied', 'paused', 'stopped', 'expired', 'revoked'];

/** The one way that any tool runs: check, run, mask, fit, log. It never throws; a failure is in the outcome. */
export async function callTool(session: Session, name: string, given: Args, cancelled: AbortSignal): Promise<Outcome> {
  const startedAt = performance.now();
  let tool: Tool | undefined;
  let outcome: Outcome;
  try {
    session.stopped.throwIfAborted();
    tool = findTool(session.options.capabilities, name);
    const args = await checkCall(session, tool, given);
    outcome = await supervise(tool, args, { session, signal: cancelled }, run);
    outcome = (await session.connection?.downloads.report(outcome, cancelled)) ?? outcome;
    if (outcome.files?.length) requirePermission(session.access.current(), 'files', 'Saving that result');
    outcome = mask(outcome, tool.masks, session.connection?.pages.knownSecrets);
    outcome = fitInMessage(await saveFiles(outcome, session.files));
  } catch (error) {
    outcome = { parts: [], error: toBridgeError(error) };
  }

  const code = outcome.error?.code;
  const ms = Math.round(performance.now() - startedAt);
  session.record({
    event: REFUSALS.includes(code ?? '') ? 'refusal' : 'call',
    tool: tool?.name,
    site: outcome.url,
    code,
    ms,
  });
  return outcome;
}

function run(tool: Tool, args: Args, { session, signal: cancelled }: ToolCall): Promise<Outcome> {
  const { navigationTimeoutMs, actionTimeoutMs } = session.options;
  const ms = navigationTimeoutMs + actionTimeoutMs + SLACK_MS + (tool.extraMs?.(args) ?? 0);
  const onTimeout = () =>
    new BridgeError(
      'timed_out',
      `${tool.name} did not finish in ${Math.round(ms / 1000)} s. It may have acted.`,
      'Look at the page before you repeat it.',
    );
  return within({ ms, signal: cancelled, onTimeout }, (signal) => tool.run(args, { session, signal }));
}
