/**
 * Finds a document's closed shadow roots, and hands them to closed-roots.page.ts. The page's own world is not changed.
 *
 * 1. The isolated world lists the elements that could have one. A root can be attached at any time, with no event.
 * 2. The debugger describes them all in one answer, which names their roots.
 * 3. Where a root could be another extension's, the debugger says which worlds listen in it.
 * 4. The same is done inside the roots that were found.
 */
import * as z from 'zod';
import { ignoring, noting } from '../../async/catching.ts';
import type { Protocol } from '../../protocol/requests/cdp.ts';
import type { WorldDebugger } from '../internals/worlds.ts';
import type { Listeners } from '../page-queries.ts';

/** A page that listens in a root at all does so on one of the first few nodes that have a listener. */
const NODES_ASKED = 8;

const Root = z.object({ value: z.object({ mode: z.string(), backendNodeId: z.number() }) });
const Hosts = z.array(z.object({ value: z.object({ shadowRoot: Root.nullish() }) }));

/** The world must be masked. Gives whether it met a root that was not settled before. */
export async function findClosedRoots(world: WorldDebugger): Promise<boolean> {
  const search = new Search(world);
  try {
    let roots = await search.rootsIn([]);
    const hasFound = roots.length > 0;
    for (; roots.length; roots = await search.rootsIn(roots)) await search.handIn(roots);
    return hasFound;
  } finally {
    search.letGo();
  }
}

/** One search, and the objects that it holds in the page. A root is the id of such an object. */
class Search {
  private readonly held: string[] = [];

  constructor(private readonly world: WorldDebugger) {}

  async rootsIn(outer: string[]): Promise<string[]> {
    const { deepSerializedValue } = await this.call('closedRoots.possibleHosts', outer, {
      serializationOptions: { serialization: 'deep', maxDepth: 1 },
    });
    const roots = Hosts.parse(deepSerializedValue?.value).flatMap(({ value }) => value.shadowRoot?.value ?? []);
    const closed = roots.filter(({ mode }) => mode === 'closed');
    return Promise.all(closed.map(({ backendNodeId }) => this.resolve(backendNodeId, this.world.contextId)));
  }

  async handIn(roots: string[]): Promise<void> {
    const { value } = await this.call('closedRoots.adopt', roots, { returnByValue: true });
    const needsJudging = z.array(z.boolean()).parse(value);
    const unsettled = roots.filter((_, index) => needsJudging[index]);
    if (!unsettled.length) return;
    // An older guard does not let the question through, and the root then stays shut.
    const heard = await Promise.all(unsettled.map((root) => this.whoListensIn(root).catch(ignoring(/not_permitted/))));
    await this.call(`closedRoots.judge.bind(null, ${JSON.stringify(heard)})`, unsettled, { returnByValue: true });
  }

  letGo(): void {
    for (const objectId of this.held) {
      this.world.send('Runtime.releaseObject', { objectId }).catch(noting('letting go of a shadow root'));
    }
  }

  /** With `pierce`, the browser lists the listeners of all worlds. Without it, those of the object's own world. */
  private async whoListensIn(root: string): Promise<Listeners> {
    const list = async (objectId: string, depth: number, pierce: boolean) =>
      (await this.world.send('DOMDebugger.getEventListeners', { objectId, depth, pierce })).listeners;
    const [all, ours] = await Promise.all([list(root, -1, true), list(root, -1, false)]);
    const others = all.filter(({ scriptId }) => !ours.some((own) => own.scriptId === scriptId));
    const nodes = [...new Set(others.flatMap(({ backendNodeId }) => backendNodeId ?? []))].slice(0, NODES_ASKED);
    for (const node of nodes) if ((await list(await this.resolve(node), 1, false)).length) return 'page';
    return nodes.length ? 'extension' : 'nobody';
  }

  /** With no context, the object is in the page's own world. */
  private async resolve(backendNodeId: number, executionContextId?: number): Promise<string> {
    const where = executionContextId === undefined ? {} : { executionContextId };
    const { object } = await this.world.send('DOM.resolveNode', { backendNodeId, ...where });
    if (!object.objectId) throw new Error('The node has left the page.');
    this.held.push(object.objectId);
    return object.objectId;
  }

  private async call(
    callee: string,
    roots: string[],
    answer: Pick<Protocol.Runtime.CallFunctionOnRequest, 'returnByValue' | 'serializationOptions'>,
  ): Promise<Protocol.Runtime.RemoteObject> {
    const { result, exceptionDetails } = await this.world.send('Runtime.callFunctionOn', {
      functionDeclaration: `(...roots) => ${callee}(...roots)`,
      executionContextId: this.world.contextId,
      arguments: roots.map((objectId) => ({ objectId })),
      ...answer,
    });
    if (result.objectId) this.held.push(result.objectId);
    if (exceptionDetails) throw new Error(exceptionDetails.exception?.description ?? exceptionDetails.text);
    return result;
  }
}
