import { isDeepStrictEqual } from 'node:util';
import type { Element, PageView } from '../../playwright/page-view.ts';
import { MASK, maskWords } from '../../policy/masks.ts';
import { isWebUrl } from '../../policy/origins.ts';
import { BridgeError } from '../../protocol/errors.ts';
import type { Detail } from '../../protocol/requests/prompts.ts';
import { checkCall } from '../check.ts';
import type { Connection } from '../tabs/connection.ts';
import { type Args, effectOf, type Tool, type ToolCall } from '../tool.ts';

const TARGETS: Record<string, string> = { target: 'Element', startTarget: 'From', endTarget: 'To' };
/** The agent's own words for an element, which need not be true. */
const CLAIMS = ['element', 'startElement', 'endElement'];
/** What goes into the element, and is as secret as that is. */
const TYPED = ['text', 'html', 'old', 'new'];
const LABELS: Record<string, string> = {
  url: 'Address',
  function: 'Script',
  paths: 'Files',
  submit: 'Press Enter',
  html: 'HTML',
  old: 'Old text',
  new: 'New text',
};

/** Under `--ask actions`, throws unless the person allows this call. They see what the page says, not the agent. */
export async function approveCall(tool: Tool, args: Args, call: ToolCall): Promise<void> {
  const { session, context, signal } = call;
  if (session.access.current().ask !== 'actions' || effectOf(tool, args) === 'reads') return;
  if (tool.approval) return approveAsDescribed(tool, tool.approval, args, call);
  const connection = await context.connect(signal);
  const address = () => tool.address?.(args, call) ?? addressOf(tool, args, connection, signal);
  const url = await address();
  const origin = isWebUrl(url) ? new URL(url).origin : undefined;
  // Cookies, routes and the like reach beyond the site that the tab shows.
  const site = tool.capability === 'core' || tool.capability === 'vision' ? origin : undefined;
  const { person } = session;
  if (person.hasAllowed(site)) return;

  const view = async () => (await connection.currentTab(signal)).view;
  const describe = async (at: string) => [
    { label: 'Site', value: isWebUrl(at) ? new URL(at).origin : 'None: the tab is blank' },
    ...(await detailsOf(tool, args, view)),
  ];
  const details = await describe(url);
  const deed = (typeof tool.deed === 'function' ? tool.deed(args) : tool.deed) ?? `use ${tool.name}`;
  const approval = { action: tool.name, title: `Let the agent ${deed}?`, details, site };
  await person.approve(approval, { guard: connection.guard, signal });

  // The person may have taken a while, in which the grant or the page changed.
  await checkCall(context, tool, args);
  if (!isDeepStrictEqual(details, await describe(await address()))) {
    const cause = 'The site or the element changed while the person was being asked, so nothing was done.';
    throw new BridgeError('denied', cause, 'Look at the page, then make the call again.');
  }
}

async function approveAsDescribed(
  tool: Tool,
  describe: Required<Tool>['approval'],
  args: Args,
  call: ToolCall,
): Promise<void> {
  const { session, context, signal } = call;
  const approval = await describe(args, call);
  await session.person.approve({ action: tool.name, ...approval }, { guard: await session.connect(signal), signal });
  await checkCall(context, tool, args);
  if (isDeepStrictEqual(approval, await describe(args, call))) return;
  const cause = 'What the call names changed while the person was being asked, so nothing was done.';
  throw new BridgeError('denied', cause, 'List it again, then repeat the call.');
}

/** Where the call acts: the address that it opens, or else the current tab's. */
async function addressOf(tool: Tool, args: Args, connection: Connection, signal: AbortSignal): Promise<string> {
  const [opened] = tool.urls.flatMap((key) => args[key] ?? []);
  return opened ? String(opened) : connection.addressOf(undefined, signal);
}

/** Every argument that the tool takes is shown, whole. */
async function detailsOf(tool: Tool, args: Args, view: () => Promise<PageView>): Promise<Detail[]> {
  const details: Detail[] = [];
  if (tool.answersDialog) {
    details.push(...(await view()).modals().map(({ description }) => detail('Dialog', description)));
  }
  let element: Element | undefined;
  for (const [key, label] of Object.entries(TARGETS)) {
    if (typeof args[key] !== 'string') continue;
    element = await (await view()).describe(args[key]);
    details.push(detail(label, element.description));
  }
  for (const key of Object.keys(tool.schema().inputSchema.properties ?? {})) {
    const value = args[key];
    if (value === undefined || key in TARGETS || CLAIMS.includes(key)) continue;
    if (key === 'fields' && Array.isArray(value)) {
      for (const field of value) {
        const { description, isSecret } = await (await view()).describe(String(field?.target));
        details.push(detail(maskWords(description), isSecret ? MASK : field?.value));
      }
    } else {
      const label =
        LABELS[key] ?? key.replace(/[A-Z]/g, (c) => ` ${c.toLowerCase()}`).replace(/^./, (c) => c.toUpperCase());
      details.push(detail(label, TYPED.includes(key) && element?.isSecret ? MASK : value));
    }
  }
  return details;
}

function detail(label: string, value: unknown): Detail {
  if (typeof value === 'boolean') return { label, value: value ? 'Yes' : 'No' };
  const lines = [value].flat().map((each) => (typeof each === 'string' ? each : JSON.stringify(each)));
  return { label, value: maskWords(lines.join('\n')) };
}
