import { type Message, notification, type Request } from './messages.ts';

const EVERY_MS = 2000;

/**
 * A client extends its timeout while it hears of progress, and the gateway is silent while a file travels or the carrier
 * is down. So the caller's side speaks too, and numbers both voices, since a call's progress must only rise.
 */
export class Progress {
  private readonly counts = new Map<unknown, number>();

  constructor(private readonly sendToClient: (message: Message) => void) {}

  async during<T>(request: Request, work: Promise<T>): Promise<T> {
    const progressToken = request.params?._meta?.progressToken;
    if (progressToken === undefined) return work;
    this.counts.set(progressToken, 0);
    const timer = setInterval(() => this.pass({ progressToken }), EVERY_MS);
    try {
      return await work;
    } finally {
      clearInterval(timer);
      this.counts.delete(progressToken);
    }
  }

  /** Takes the params of a progress notification. */
  pass({ progressToken, message }: Record<string, unknown> = {}): void {
    const count = this.counts.get(progressToken);
    if (count === undefined) return;
    this.counts.set(progressToken, count + 1);
    const params = { progressToken, progress: count + 1, ...(message !== undefined && { message }) };
    this.sendToClient(notification('notifications/progress', params));
  }
}
