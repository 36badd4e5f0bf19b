import { SILENCE_MS } from '../protocol/caller.ts';
import { BridgeError } from '../protocol/errors.ts';

/** SSH takes output a megabyte at a time, so on a slow carrier a transfer pauses for longer than a heartbeat does. */
const STALL_MS = SILENCE_MS + 5000;

/** sshd may hold a frozen connection open for hours. This gives up a transfer on one, by the returned signal. */
export function watchForStall(outer: AbortSignal) {
  const stalled = new AbortController();
  const lost = new BridgeError('link_lost', `The transfer stood still for ${STALL_MS / 1000} s.`, 'Try again.');
  const timer = setTimeout(() => stalled.abort(lost), STALL_MS);
  outer.addEventListener('abort', () => stalled.abort(outer.reason));
  if (outer.aborted) stalled.abort(outer.reason);
  return {
    signal: stalled.signal,
    async *watch(chunks: AsyncIterable<Uint8Array>): AsyncIterable<Uint8Array> {
      for await (const chunk of chunks) {
        timer.refresh();
        yield chunk;
      }
    },
  };
}
