/** The two kinds of tool that work in a page: Playwright MCP's own, and the bridge's actions. */
import * as z from 'zod';
import type { Action, Remark } from '../../playwright/actions/acting.ts';
import { goTo } from '../../playwright/actions/navigation.ts';
import type { ToolAnswer } from '../../playwright/page-view.ts';
import { fromBridge, fromPage, type Outcome, type Part } from '../outcome.ts';
import { type Args, defineTool, NO_FILES, type Tool, type ToolCall, type ToolRules } from '../tool.ts';
import { failedInPage, inPage, inTab, type PageCall, requireNoModal, withoutPaths } from './page-work.ts';

/** How a tool's arguments name an element. */
export const ELEMENT_FIELDS = {
  element: z.string().optional().describe('What it is, in words'),
  target: z.string().describe('A ref from the snapshot, or a unique selector'),
};

export function navigate(url: string, call: ToolCall): Promise<Outcome> {
  return runNavigation(goTo, { url }, { ...call, navigates: true });
}

export function runNavigation<Given>(
  action: Action<Given & { ms: number }>,
  args: Given,
  call: PageCall,
): Promise<Outcome> {
  return runAction(action, { ...args, ms: call.context.options.navigationTimeoutMs }, { ...call, leavesPage: true });
}

export function runPlaywrightTool(tool: string, args: Args, call: PageCall): Promise<Outcome> {
  const { context, signal } = call;
  return inTab(call, async ({ view }) => {
    const said = await view.runTool({ tool, args, signal, pathOfInput: (name) => context.files.pathOf(name) });
    const failure = said.errors.length ? failedInPage(said.errors.join('\n'), call) : undefined;
    const results = [fromBridge(said.notes.join('\n')), fromPage(said.results.join('\n'))];
    return {
      ...failure,
      parts: [...(failure?.parts ?? []), ...results, ...partsOfCode(said.code, call)],
      files: said.files,
      snapshot: failure ? undefined : (said.snapshot ?? (call.showsChanges ? { explicit: false } : undefined)),
    };
  });
}

/** The result shows what changed, unless nothing reached the page. */
export function runAction<Given>(action: Action<Given>, args: Given, call: PageCall): Promise<Outcome> {
  return inPage({ ...call, isCounted: true }, async ({ view }) => {
    requireNoModal(view);
    const { acts } = view;
    const report = await view[call.leavesPage ? 'performUnmasked' : 'perform'](action, args, call.signal);
    const failure = report.failure && failedInPage(report.failure, call);
    const remarks = report.remarks.flatMap(partsOfRemark);
    return {
      ...failure,
      parts: [...(failure?.parts ?? []), ...remarks, ...(failure ? [] : partsOfCode(report.code, call))],
      snapshot: failure && view.acts === acts ? undefined : { explicit: false },
    };
  });
}

interface ActionTool<Input extends z.ZodObject>
  extends Pick<Tool, 'name' | 'extraMs'>,
    Partial<Omit<ToolRules, 'name'>> {
  title: string;
  description: string;
  deed: string;
  input: Input;
  action: Action<z.infer<Input>>;
}

/** A core tool that changes a page, needs no permission and names no file or URL, unless it says otherwise. */
export function defineAction<Input extends z.ZodObject>({ action, ...tool }: ActionTool<Input>): Tool {
  return defineTool({
    capability: 'core',
    effect: 'changes',
    needs: [],
    files: NO_FILES,
    urls: [],
    masks: 'urls',
    ...tool,
    run: (args, call) => runAction(action, args, call),
  });
}

export function partsOfRemark({ text, quoted = '' }: Remark): Part[] {
  return [fromBridge(text), fromPage(quoted)];
}

function partsOfCode(code: ToolAnswer['code'], call: ToolCall): Part[] {
  return code ? [fromPage(withoutPaths(code.text, call), 'Ran Playwright code', code.language)] : [];
}
