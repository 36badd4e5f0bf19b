import { within } from '../async/waiting.ts';
import { requirePermission } from '../policy/access.ts';
import { BridgeError, toBridgeError } from '../protocol/errors.ts';
import { checkCall } from './check.ts';
import type { Outcome } from './outcome.ts';
import { supervise } from './person/supervision.ts';
import { fitInMessage, mask, saveFiles } from './result.ts';
import type { Args, Tool, ToolCall } from './tool.ts';
import type { ToolContext } from './tool-context.ts';
import { findTool } from './tool-table.ts';

/** Beyond Playwright's own timeouts: time to start a browser and connect, and for a page to settle. */
const SLACK_MS = 45_000;

/** The one way that any tool runs: check, run, mask, fit, log. It never throws; a failure is in the outcome. */
export async function callTool(
  context: ToolContext,
  name: string,
  given: Args,
  cancelled: AbortSignal,
): Promise<Outcome> {
  const { session } = context;
  const startedAt = performance.now();
  let tool: Tool | undefined;
  let outcome: Outcome;
  try {
    session.stopped.throwIfAborted();
    tool = findTool(context.options.capabilities, name);
    const args = await checkCall(context, tool, given);
    outcome = await supervise(tool, args, { session, context, signal: cancelled }, run);
    outcome = (await context.connection?.downloads.report(outcome, cancelled)) ?? outcome;
    if (outcome.files?.length) requirePermission(session.access.current(), 'files', 'Saving that result');
    outcome = mask(outcome, tool.masks, context.connection?.pages.knownSecrets);
    outcome = fitInMessage(await saveFiles(outcome, context.files));
  } catch (error) {
    outcome = { parts: [], error: toBridgeError(error) };
  }

  const ms = Math.round(performance.now() - startedAt);
  session.recordCall({ tool: tool?.name, site: outcome.url, ms }, outcome.error);
  return outcome;
}

function run(tool: Tool, args: Args, { session, context, signal: cancelled }: ToolCall): Promise<Outcome> {
  const { navigationTimeoutMs, actionTimeoutMs } = context.options;
  const ms = navigationTimeoutMs + actionTimeoutMs + SLACK_MS + (tool.extraMs?.(args) ?? 0);
  const onTimeout = () =>
    new BridgeError(
      'timed_out',
      `${tool.name} did not finish in ${Math.round(ms / 1000)} s. It may have acted.`,
      'Look at the page before you repeat it.',
    );
  return within({ ms, signal: cancelled, onTimeout }, (signal) => tool.run(args, { session, context, signal }));
}
