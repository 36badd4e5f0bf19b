import type { CdpFields } from '../protocol/requests/cdp.ts';

/** The commands whose effect lasts as long as the debugger stays attached. */
const SET_UP =
  /\.(?:enable|disable)$|^Emulation\.|^Network\.(?:emulate|setCache)|^Page\.(?:addScript|removeScript|setIntercept|setLifecycle)|^Target\.setAutoAttach$/;

const LOST_SIGHT = 'Outcome unknown: the debugger was off the tab for a moment';

interface Frame {
  id: string;
  parentId?: string;
  loaderId?: string;
  url: string;
  urlFragment?: string;
}

interface FrameTree {
  frame: Frame;
  childFrames?: FrameTree[];
}

export interface Replay {
  send(method: string, params?: CdpFields): Promise<CdpFields>;
  /** Tells the client of something that happened while the debugger was off. */
  emit(method: string, params: CdpFields): void;
  /** Whether this frame has a target of its own, in another process. */
  isRemote(frameId: string): boolean;
}

/** A page, or a frame or worker in another process: what a client has set up in it, and what it has been told of it. */
export class TabTarget {
  private readonly setUp = new Map<string, { method: string; params: CdpFields }>();
  /** The document that each frame shows. */
  private readonly frames = new Map<string, string | undefined>();
  private readonly openRequests = new Set<unknown>();
  private readonly worldNames = new Set<unknown>();
  /** While it is being restored, the isolated worlds that the browser says are still there. */
  private worldsFound: Set<string> | undefined;

  constructor(
    readonly targetId: string,
    readonly parent: TabTarget | undefined,
    /** The client's name for it, which stays. Undefined for the page. */
    readonly clientId: string | undefined,
    /** The browser's name for it, which changes with each attachment. */
    public browserId: string | undefined = clientId,
  ) {}

  noteCommand(method: string, params: CdpFields, result: CdpFields): void {
    if (method === 'Page.createIsolatedWorld') this.worldNames.add(params.worldName);
    if (method === 'Page.getFrameTree') for (const frame of framesIn(result)) this.frames.set(frame.id, frame.loaderId);
    if (!SET_UP.test(method)) return;
    const key = method.includes('Script') ? JSON.stringify(params) : method;
    this.setUp.delete(key);
    this.setUp.set(key, { method, params });
  }

  /** Gives false for an event that the client has had before. */
  noteEvent(method: string, params: CdpFields): boolean {
    if (method === 'Page.frameAttached') this.frames.set(String(params.frameId), undefined);
    if (method === 'Page.frameDetached') this.frames.delete(String(params.frameId));
    if (method === 'Page.frameNavigated') this.frames.set((params.frame as Frame).id, (params.frame as Frame).loaderId);
    if (method === 'Network.requestWillBeSent') this.openRequests.add(params.requestId);
    if (/^Network\.loading(?:Finished|Failed)$/.test(method)) this.openRequests.delete(params.requestId);
    if (!this.worldsFound) return true;
    if (method === 'Runtime.executionContextCreated') {
      const { name, auxData } = params.context as { name: string; auxData?: { frameId?: string } };
      this.worldsFound.add(`${auxData?.frameId} ${name}`);
    }
    return !/^Log\.|^Runtime\.(?:consoleAPICalled|exceptionThrown)$/.test(method);
  }

  /** Makes a new attachment stand where the old one stood. */
  async restore(replay: Replay): Promise<void> {
    const worldsFound = new Set<string>();
    this.worldsFound = worldsFound;
    try {
      replay.emit('Runtime.executionContextsCleared', {});
      for (const requestId of [...this.openRequests]) {
        replay.emit('Network.loadingFailed', { requestId, timestamp: 0, errorText: LOST_SIGHT });
      }
      const frames = this.setUp.has('Page.enable') ? await this.catchUpOnFrames(replay) : [];
      await Promise.all([...this.setUp.values()].map(({ method, params }) => replay.send(method, params)));
      for (const worldName of this.worldNames) {
        const lacking = frames.filter(({ id }) => !worldsFound.has(`${id} ${worldName}`));
        await Promise.all(lacking.map(({ id }) => replay.send('Page.createIsolatedWorld', { frameId: id, worldName })));
      }
      await replay.send('Runtime.runIfWaitingForDebugger');
    } finally {
      this.worldsFound = undefined;
    }
  }

  private async catchUpOnFrames({ send, emit, isRemote }: Replay): Promise<Frame[]> {
    const [, tree] = await Promise.all([send('Page.enable'), send('Page.getFrameTree')]);
    const present = framesIn(tree);
    for (const frameId of [...this.frames.keys()]) {
      if (!isRemote(frameId) && !present.some(({ id }) => id === frameId)) {
        emit('Page.frameDetached', { frameId, reason: 'remove' });
      }
    }
    for (const frame of present) {
      if (!this.frames.has(frame.id)) emit('Page.frameAttached', { frameId: frame.id, parentFrameId: frame.parentId });
      if (this.frames.get(frame.id) !== frame.loaderId) emit('Page.frameNavigated', { frame, type: 'Navigation' });
      // This also ends the client's wait for a navigation that came to nothing, such as one to another program.
      else emit('Page.navigatedWithinDocument', { frameId: frame.id, url: frame.url + (frame.urlFragment ?? '') });
    }
    return present;
  }
}

function framesIn({ frameTree }: CdpFields): Frame[] {
  const walk = ({ frame, childFrames = [] }: FrameTree): Frame[] => [frame, ...childFrames.flatMap(walk)];
  return walk(frameTree as FrameTree);
}
