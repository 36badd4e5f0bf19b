import { randomUUID } from 'node:crypto';
import { fileURLToPath } from 'node:url';
import * as z from 'zod';
import { within } from '../../async/waiting.ts';
import { BridgeError } from '../../protocol/errors.ts';
import { envelopeOf, type Id, type Message, type Request } from './messages.ts';

const ANSWER_MS = 10_000;
const INPUT_KEY = 'browser-bridge-roots';

const WithRoots = z.object({ roots: z.object({}) });
const Roots = z.object({ roots: z.array(z.object({ uri: z.string() })) });
const Retry = z.object({ inputResponses: z.object({ [INPUT_KEY]: z.unknown().nonoptional() }) });

/** The folders that the MCP client says it works in. They never reach the other machine. */
export class ClientRoots {
  private readonly waiting = new Map<Id, (reply: Message) => void>();
  private declaredInInitialize = false;

  constructor(private readonly sendToClient: (request: Request) => void) {}

  noteClient(initialize: Request): void {
    this.declaredInInitialize = WithRoots.safeParse(initialize.params?.capabilities).success;
  }

  /**
   * Gives the folders, asked for afresh. A client on MCP 2026-07-28 takes no requests: for it, this gives a reply
   * that has it repeat the call with its roots.
   */
  async foldersFor(call: Request, signal: AbortSignal): Promise<string[] | Message> {
    const retry = Retry.safeParse(call.params);
    if (retry.success) return foldersIn(retry.data.inputResponses[INPUT_KEY]);
    if (WithRoots.safeParse(envelopeOf(call)?.['io.modelcontextprotocol/clientCapabilities']).success) {
      const inputRequests = { [INPUT_KEY]: { method: 'roots/list' } };
      return { jsonrpc: '2.0', id: call.id, result: { resultType: 'input_required', inputRequests } };
    }
    return this.declaredInInitialize ? foldersIn((await this.ask(signal)).result) : [];
  }

  /** Whether this was the client's answer to our own request. */
  takeReply(message: Message): boolean {
    const resolve = message.id == null ? undefined : this.waiting.get(message.id);
    resolve?.(message);
    return Boolean(resolve);
  }

  private ask(signal: AbortSignal): Promise<Message> {
    const id = randomUUID();
    const onTimeout = () =>
      new BridgeError('timed_out', 'The MCP client did not list its roots.', 'Upload from the working folder.');
    const asking = () =>
      new Promise<Message>((resolve) => {
        this.waiting.set(id, resolve);
        this.sendToClient({ jsonrpc: '2.0', id, method: 'roots/list' });
      });
    return within({ ms: ANSWER_MS, signal, onTimeout }, asking).finally(() => this.waiting.delete(id));
  }
}

/** Takes the client's answer about its roots out of a repeated call. */
export function withoutRoots(params: Message['params'] = {}): Message['params'] {
  const { inputResponses: _answer, ...rest } = params;
  return Retry.safeParse(params).success ? rest : params;
}

function foldersIn(answer: unknown): string[] {
  const roots = Roots.safeParse(answer).data?.roots ?? [];
  return roots.filter(({ uri }) => uri.startsWith('file:///')).map(({ uri }) => fileURLToPath(uri));
}
