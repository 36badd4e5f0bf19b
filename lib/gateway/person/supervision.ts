import { whilePermitted } from '../check.ts';
import type { Outcome } from '../outcome.ts';
import type { Args, Tool, ToolCall } from '../tool.ts';
import { approveCall } from './approval.ts';
import { refuseDuringHandover } from './handover.ts';

type Runner = (tool: Tool, args: Args, call: ToolCall) => Promise<Outcome>;

/** Runs a call as far as the person lets it: not while they have paused or taken over, and only once they approve. */
export async function supervise(
  tool: Tool,
  args: Args,
  { session, context, signal }: ToolCall,
  run: Runner,
): Promise<Outcome> {
  if (tool.name === 'browser_status') return run(tool, args, { session, context, signal });
  if (tool.name !== 'browser_needs_human') refuseDuringHandover(context);
  return session.during(signal, async (signal) => {
    await approveCall(tool, args, { session, context, signal });
    const opensDataUrl = tool.urls.some((key) => String(args[key]).startsWith('data:'));
    if (tool.needs.includes('eval') || opensDataUrl) session.noteScript();
    return whilePermitted(tool, session.access, signal, (signal) => run(tool, args, { session, context, signal }));
  });
}
