import type { Dropped } from '../protocol/requests/tabs.ts';

/** The counts of events that the guard did not pass on from a noisy tab. */

export function addDropped(earlier: Dropped | undefined, more: Dropped): Dropped {
  if (!earlier) return more;
  return {
    console: earlier.console + more.console,
    requests: earlier.requests + more.requests,
    messages: earlier.messages + more.messages,
    atLeast: earlier.atLeast || more.atLeast,
  };
}

/** `tab` is the subject of the sentence: "Tab 2". */
export function describeDropped(tab: string, { console, requests, messages, atLeast }: Dropped): string {
  const counts = Object.entries({ 'console entries': console, requests, 'socket messages': messages })
    .filter(([, count]) => count > 0)
    .map(([what, count]) => `${atLeast ? 'at least ' : ''}${count} ${what}`);
  const dropped = counts.length ? `reports of ${new Intl.ListFormat('en').format(counts)}` : 'some';
  const unwatched = atLeast
    ? ' The debugger was taken off it for a while, so more may be missing, and no route or emulation held meanwhile.'
    : '';
  return `${tab} sent too many events, so ${dropped} were dropped.${unwatched}`;
}
