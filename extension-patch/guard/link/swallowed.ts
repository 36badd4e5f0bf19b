import type { Peer } from './peer.ts';

/** Carries the failures that the guard went on from to each command that runs with `--verbose`. */

/** A failure may come before the command that wants it, as when the worker starts. */
const LINES_KEPT = 20;
const LINE_LENGTH = 300;

const listeners = new Set<Peer>();
let latest: string[] = [];

/** The browser's errors quote addresses, and whoever listens may not be allowed to know them. */
export function reportSwallowed(failure: string): void {
  const line = failure
    .slice(0, LINE_LENGTH)
    .replace(/"[^"]*"?/g, '"…"')
    .replace(/\b[a-z][\w+.-]*:\S+/gi, '…');
  latest = [...latest, line].slice(-LINES_KEPT);
  for (const peer of listeners) peer.emit('session.swallowed', { line });
}

export function sendSwallowedTo(peer: Peer): void {
  if (peer.closed.aborted) return;
  listeners.add(peer);
  peer.closed.addEventListener('abort', () => listeners.delete(peer));
  for (const line of latest) peer.emit('session.swallowed', { line });
}
